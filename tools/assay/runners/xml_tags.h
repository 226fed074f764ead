// Picks XML tags out of a log. A test's own output lands between the tags that its framework writes, and a crash leaves
// them open, so such a log is no document that a parser would take.
#pragma once

#include <functional>

#include "tools/assay/base/regex.h"

namespace assay {

struct XmlTag {
  std::string_view name, attributes;
  bool opens = false, closes = false;  // Both, for an element with nothing in it.

  // These are empty, or 0, if it has no such attribute.
  std::string Text(std::string_view attribute) const;
  std::int64_t Number(std::string_view attribute) const;
  double Seconds(std::string_view attribute) const;
};

class XmlTags {
 public:
  // Takes only these elements for XML.
  explicit XmlTags(const Strings& names);

  // Passes on each tag in the line, and each text between them that is not blank.
  void Split(std::string_view line, const std::function<void(const XmlTag&)>& tag,
             const std::function<void(std::string_view)>& text);

 private:
  Regex tag_;
};

std::string XmlUnescaped(std::string_view text);

}  // namespace assay
