#include "tools/assay/runners/xml_case.h"

namespace assay {
namespace {

void Append(std::string& kept, std::string_view text) {
  if (kept.size() < Findings::kMostAssertionBytes) {
    kept += Cut(text, Findings::kMostAssertionBytes);
  }
}

bool MayFail(const XmlTag& test) {
  const std::string tags = test.Text("tags");
  return Contains(tags, "[!mayfail]") || Contains(tags, "[!shouldfail]") || test.Text("may_fail") == "true" ||
         test.Text("should_fail") == "true";
}

bool StartsFailure(const XmlTag& tag) {
  if (tag.name == "Expression") {
    return tag.Text("success") == "false" && !tag.Text("type").starts_with("WARN");
  }
  if (tag.name == "Message") {
    return tag.Text("type").ends_with("ERROR");
  }
  return tag.name == "Exception" || tag.name == "Failure" || tag.name == "FatalErrorCondition";
}

}  // namespace

XmlCase::XmlCase(const XmlTag& start, LineRules& rules)
    : name_(Trim(start.Text("name"))), output_(rules), may_fail_(MayFail(start)) {}

void XmlCase::Tag(const XmlTag& tag) {
  if (tag.name == "OverallResult" || tag.name == "OverallResultsAsserts") {
    Result(tag);
  }
  if (tag.opens) {
    part_ = Open(tag);
  }
  if (tag.closes) {
    part_ = Part::kPrinted;
    in_failure_ = in_failure_ && (tag.name == "Original" || tag.name == "Expanded");
  }
}

XmlCase::Part XmlCase::Open(const XmlTag& tag) {
  if (StartsFailure(tag)) {
    return StartFailure(tag);
  }
  if (tag.name == "Original" || tag.name == "Expanded") {
    const Part shown = tag.name == "Original" ? Part::kAssertion : Part::kExpansion;
    return in_failure_ ? shown : Part::kIgnored;
  }
  if (tag.name == "Text") {
    return in_failure_ ? Part::kAssertion : Part::kCaptured;
  }
  if (tag.name == "Skip") {
    skipped_ = true;
    return Part::kReason;
  }
  if (tag.name == "Info") {
    return Part::kContext;
  }
  return Has({"StdOut", "StdErr", "Warning"}, tag.name) ? Part::kCaptured : Part::kPrinted;
}

XmlCase::Part XmlCase::StartFailure(const XmlTag& tag) {
  const std::string file = tag.Text("filename"), macro = tag.Text("type");
  const std::string place = file.empty() ? "" : fmt::format("{}:{}: ", file, tag.Text("line"));
  Append(assertion_, fmt::format("\n{}{}:", place, macro.empty() ? std::string(tag.name) : macro));
  in_failure_ = true;
  return Part::kAssertion;
}

// Older versions of doctest give no verdict for a test.
void XmlCase::Result(const XmlTag& tag) {
  if (!tag.opens) {
    return;
  }
  may_fail_ = may_fail_ || tag.Number("expected_failures") > 0;
  skipped_ = skipped_ || tag.Number("skips") > 0;
  seconds_ = tag.Seconds("durationInSeconds") + tag.Seconds("duration");
  const std::string verdict = tag.Text("success") + tag.Text("test_case_success");
  succeeded_ = verdict.empty() ? assertion_.empty() || may_fail_ : verdict == "true";
}

void XmlCase::Text(std::string_view text) {
  if (part_ == Part::kPrinted) {
    return output_.Line(text);
  }
  const std::string plain = XmlUnescaped(Trim(text));
  switch (part_) {
    case Part::kCaptured:
      return output_.Line(XmlUnescaped(text));
    case Part::kAssertion:
      return Append(assertion_, " " + plain);
    case Part::kExpansion:
      return Append(assertion_, "\n  with expansion: " + plain);
    case Part::kContext:
      return Append(context_, "\n  with message: " + plain);
    case Part::kReason:
      return Append(reason_, " " + plain);
    default:
      return;
  }
}

bool XmlCase::CloseInto(Findings& findings) {
  const bool has_failure = !assertion_.empty();
  if (!succeeded_) {
    findings.Unfinished(name_, assertion_);
  } else if (!*succeeded_) {
    findings.Fail(name_, has_failure ? assertion_ + context_ : "", seconds_);
  } else if (skipped_) {
    findings.Skip(name_, reason_, seconds_);
  } else if (may_fail_ && has_failure) {
    findings.Skip(name_, kExpectedToFail, seconds_);
  } else {
    findings.Pass(name_, seconds_);
  }
  output_.CloseInto(findings, name_);
  return succeeded_.has_value();
}

}  // namespace assay
