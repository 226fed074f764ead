#include "tools/assay/trust/signers.h"

#include <algorithm>
#include <set>

#include "tools/assay/base/regex.h"

namespace assay {
namespace {

constexpr std::size_t kMostLines = 2000;

std::string Lower(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

}  // namespace

Signers::Signers(std::string_view text, const std::string& file) {
  RefuseUtf16(text, file);
  Regex form(
      R"re(^("[^"]+"|[^\s"]+)\s+(?:((?:[^\s"]|"[^"]*")++)\s+)??((?:ssh|ecdsa|sk|rsa)-\S+)\s+(AAAA[\w+/=]+)(?:\s|$))re");
  const std::string plain = ReplaceAll(ReplaceAll(std::string(WithoutBom(text)), "\r\n", "\n"), "\r", "\n");
  std::size_t number = 0;
  for (const std::string_view whole : Split(plain, '\n')) {
    ++number;
    const std::string_view line = Trim(whole);
    if (line.empty() || line.starts_with('#')) continue;
    if (!form.Search(line))
      throw Refused(
          fmt::format("{}:{}: a signer's line is `NAME [OPTIONS] KEY-TYPE KEY`, with the name first", file, number));
    if (lines_.size() == kMostLines) throw Refused(fmt::format("{} has more than {} keys", file, kMostLines));
    const std::string options(form.Group(2));
    SignerLine& added = lines_.emplace_back();
    for (const std::string_view name : Split(Trim(form.Group(1), "\""), ',')) added.names.emplace_back(name);
    if (added.names.empty()) throw Refused(fmt::format("{}:{}: the line names nobody", file, number));
    added.key = form.Group(4);
    added.grant =
        fmt::format("{} {}{} {}", form.Group(1), options.empty() ? "" : options + " ", form.Group(3), added.key);
    added.authority = Contains(Lower(options), "cert-authority");
  }
}

Signers Signers::At(const Git& git, const std::string& commit, const Config& config) {
  if (config.trust.signers.empty()) return {};
  const Tree found = ParseTree(git.Run({"--literal-pathspecs", "ls-tree", "-z", commit, "--", config.trust.signers}));
  if (found.empty()) return {};
  const std::string name = fmt::format("{}:{}", commit.substr(0, 12), config.trust.signers);
  if (found.front().mode != kModeFile && found.front().mode != kModeExecutable)
    throw Refused(name + " is a link or a folder; `signers` names a plain file");
  const std::optional<std::string> text = git.Blobs({found.front().id}, kMiB).front();
  if (!text) throw Refused(name + " is larger than the limit of 1 MiB");
  return {*text, name};
}

std::string Signers::Text() const {
  std::string text;
  for (const SignerLine& line : lines_) text += line.grant + "\n";
  return text;
}

std::string Signers::Holder(const std::string& name) const {
  std::set<std::string> known = {Lower(name)};  // Names and keys.
  const SignerLine* first = nullptr;
  for (std::size_t size = 0; size != known.size();) {
    size = known.size();
    for (const SignerLine& line : lines_) {
      if (line.authority) continue;  // Its key and its names are those of many people.
      Strings words = {line.key};
      std::ranges::transform(line.names, std::back_inserter(words), Lower);
      if (std::ranges::none_of(words, [&](const std::string& word) { return known.contains(word); })) continue;
      known.insert(words.begin(), words.end());
      if (first == nullptr || &line < first) first = &line;
    }
  }
  return Lower(first == nullptr ? name : first->names.front());
}

}  // namespace assay
