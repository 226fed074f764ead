// Users' text stays text when GitHub's own parser renders a block.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

using Markdown = InProject;

TEST_F(Markdown, NamesAndReasonsAddNoMarkup) {
  REQUIRE_PROGRAM("cmark-gfm");
  Gate("runner = 'junit'\ncommand = '''cp $OUTSIDE/r.xml $ASSAY_REPORT # a | b \\| `c`\n# <h1>'''");
  const auto tags = [&](const std::string& name) {
    const std::string escaped = ReplaceAll(ReplaceAll(name, "&", "&amp;"), "<", "&lt;");
    Write(outside() / "r.xml", "<testsuite><testcase name=\"" + escaped + "\"><failure/></testcase></testsuite>");
    return Must(
        "rm -rf .assay; assay run >/dev/null || true; assay evidence | cmark-gfm --unsafe -e table -e autolink -e "
        "strikethrough |"
        "tee $OUTSIDE/html | grep -o '<[^ >]*'");
  };
  const std::string plain = tags("plain");
  EXPECT_THAT(ReadFile(outside() / "html"), HasSubstr("# a | b \\| `c` # &lt;h1&gt;</code></td>"));
  for (const char* name : {"a|b", "**x** _y_ ~~z~~", "<img src=x>", "`<b>", "``x`<b>", "[a](b) www.example.invalid",
                           "--> <!--", "</details>\\"}) {
    EXPECT_EQ(tags(name), plain) << name;
    EXPECT_THAT(ReadFile(outside() / "html"), HasSubstr(ReplaceAll(ReplaceAll(name, "<", "&lt;"), ">", "&gt;")));
  }
}

}  // namespace
}  // namespace assay::test
