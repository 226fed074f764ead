#include "tools/assay/runners/xml_tags.h"

#include <cstdlib>

namespace assay {

std::string XmlTag::Text(std::string_view attribute) const {
  const std::string start = fmt::format(" {}=\"", attribute);
  for (std::string_view rest = attributes; !rest.empty();) {
    const std::size_t open = rest.find('"');
    const std::size_t close = rest.find('"', open + 1);
    if (rest.starts_with(start)) {
      return XmlUnescaped(rest.substr(open + 1, close - open - 1));
    }
    rest.remove_prefix(close + 1);
  }
  return "";
}

std::int64_t XmlTag::Number(std::string_view attribute) const {
  const std::string text = Text(attribute);
  std::string_view digits = text;
  return ConsumeNumber(digits).value_or(0);
}

double XmlTag::Seconds(std::string_view attribute) const { return std::strtod(Text(attribute).c_str(), nullptr); }

XmlTags::XmlTags(const Strings& names)
    : tag_(fmt::format(R"(<(/?)({})((?: [\w-]+="[^"]*+")*+)(/?)>)", Join(names, "|"))) {}

void XmlTags::Split(std::string_view line, const std::function<void(const XmlTag&)>& tag,
                    const std::function<void(std::string_view)>& text) {
  const auto pass_on = [&](std::string_view between) {
    if (!Trim(between).empty()) {
      text(between.substr(0, between.find_last_not_of(' ') + 1));
    }
  };
  while (tag_.Search(line)) {
    pass_on(line.substr(0, tag_.End() - tag_.Group(0).size()));
    const bool is_end = !tag_.Group(1).empty();
    tag({tag_.Group(2), tag_.Group(3), !is_end, is_end || !tag_.Group(4).empty()});
    line.remove_prefix(tag_.End());
  }
  pass_on(line);
}

std::string XmlUnescaped(std::string_view text) {
  std::string plain(text);
  if (!Contains(text, "&")) {
    return plain;
  }
  for (const auto& [entity, character] :
       {std::pair("&lt;", "<"), {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}, {"&amp;", "&"}}) {
    plain = ReplaceAll(std::move(plain), entity, character);
  }
  return plain;
}

}  // namespace assay
