// One <TestCase> of the XML that Catch2 writes, or of doctest's, which is modelled on it. Its sections and subcases are
// parts of the one test.
#pragma once

#include "tools/assay/runners/output.h"
#include "tools/assay/runners/xml_tags.h"

namespace assay {

class XmlCase {
 public:
  XmlCase(const XmlTag& start, LineRules& rules);
  void Tag(const XmlTag& tag);
  void Text(std::string_view text);
  // Returns whether the test gave a result.
  bool CloseInto(Findings& findings);

 private:
  // What the text at this point is.
  enum class Part { kPrinted, kCaptured, kAssertion, kExpansion, kContext, kReason, kIgnored };
  Part Open(const XmlTag& tag);
  Part StartFailure(const XmlTag& tag);
  void Result(const XmlTag& tag);

  std::string name_;
  Output output_;
  Part part_ = Part::kPrinted;
  std::string assertion_, context_, reason_;
  bool may_fail_, in_failure_ = false, skipped_ = false;
  std::optional<bool> succeeded_;
  double seconds_ = 0;
};

}  // namespace assay
