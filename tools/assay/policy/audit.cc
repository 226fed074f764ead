#include "tools/assay/policy/audit.h"

#include <algorithm>
#include <set>

#include "tools/assay/base/glob.h"
#include "tools/assay/base/redact.h"
#include "tools/assay/policy/change.h"
#include "tools/assay/policy/pins.h"
#include "tools/assay/policy/sides.h"

namespace assay {

using records::AuditFinding;
using records::Standing;

Strings AuditedChange::Texts(const Tree& entries) const {
  Strings ids, texts;
  for (const Entry& entry : entries) {
    ids.push_back(entry.id);
  }
  for (std::optional<std::string>& text : git.Blobs(ids, 16 * kMiB)) {
    if (!text) {
      throw Refused(
          fmt::format("{} is larger than the audit's limit of 16 MiB", Printable(entries[texts.size()].path)));
    }
    texts.push_back(std::move(*text));
  }
  return texts;
}

std::string AuditedChange::Text(const Tree& side, const std::string& path) const {
  const Entry* entry = FindEntry(side, path);
  return entry == nullptr || entry->submodule() ? "" : std::string(WithoutBom(Texts({*entry}).front()));
}

Strings AuditedChange::Changed(const Strings& patterns_before, const Strings& patterns_after) const {
  const Globs old_globs(patterns_before), new_globs(patterns_after);
  std::set<std::string> paths;
  for (const Tree* side : {&files.before, &files.after}) {
    for (const Entry& entry : *side) {
      if (old_globs.Matches(entry.path) || new_globs.Matches(entry.path)) {
        paths.insert(entry.path);
      }
    }
  }
  return {paths.begin(), paths.end()};
}

namespace {

// Files that the base has begun to guard since the change forked from it.
void AddGuards(const AuditSettings& of_base, AuditSettings& guards) {
  for (const auto list : {&AuditSettings::budgets, &AuditSettings::ratchets, &AuditSettings::ci}) {
    std::ranges::copy(of_base.*list, std::back_inserter(guards.*list));
  }
}

Standing StandingOf(const Concern& concern, bool pinned) {
  if (!concern.loosens) {
    return Standing::kNeedsReview;
  }
  return pinned ? Standing::kPinned : Standing::kLoosened;
}

// The start that the names share, up to its last separator.
std::string CommonStart(const Strings& names) {
  std::string_view start = names.front();
  for (const std::string& name : names) {
    start = start.substr(0, std::ranges::mismatch(start, name).in1 - start.begin());
  }
  return std::string(start.substr(0, start.find_last_of("-_.") + 1));
}

// "gemm-*" for the gates gemm-f16 and gemm-f32, "*_gemm" for f16_gemm and f32_gemm, and else nothing.
std::string PatternOf(const Concerns& group) {
  Strings names, reversed;
  for (const Concern& concern : group) {
    names.push_back(concern.subject);
    reversed.emplace_back(concern.subject.rbegin(), concern.subject.rend());
  }
  if (const std::string start = CommonStart(names); !start.empty()) {
    return start + "*";
  }
  const std::string end = CommonStart(reversed);
  return end.empty() ? "" : "*" + std::string(end.rbegin(), end.rend());
}

// In the order of their first concerns.
std::vector<Concerns> GroupedByEdit(Concerns concerns) {
  std::vector<Concerns> groups;
  std::map<std::tuple<std::string, std::string, bool>, std::size_t> places;
  for (Concern& concern : concerns) {
    const std::size_t place =
        concern.edit.empty()
            ? groups.size()
            : places.try_emplace({concern.rule, concern.edit, concern.loosens}, groups.size()).first->second;
    groups.resize(std::max(groups.size(), place + 1));
    groups[place].push_back(std::move(concern));
  }
  return groups;
}

// One concern that stands for the group. Its subject is a name by which a PIN covers them all.
Concern Merged(const Concerns& group, const std::string& pattern) {
  Concern merged = group.front();
  if (group.size() == 1) {
    return merged;
  }
  Strings gates;
  std::ranges::transform(group, std::back_inserter(gates), &Concern::subject);
  merged.detail = fmt::format("in {} ({}): {}", Count(std::ssize(gates), "gate"), Some(gates), merged.detail);
  merged.subject = merged.other_names.empty() ? pattern : merged.other_names.front();
  return merged;
}

class Reporter {
 public:
  Reporter(const Pins& pins, bool approved) : pins_(pins), approved_(approved) {}

  // A PIN that names one gate of a group covers only that gate.
  void Add(const Concerns& group) {
    const std::string pattern = group.size() > 1 ? PatternOf(group) : "";
    std::map<std::optional<std::string>, Concerns> by_pin;
    for (const Concern& concern : group) {
      Strings names = concern.other_names;
      names.insert(names.end(), {concern.subject, pattern});
      by_pin[pins_.Naming(names)].push_back(concern);
    }
    for (const auto& [pin, concerns] : by_pin) {
      if (pattern.empty() && concerns.front().other_names.empty()) {
        std::ranges::for_each(concerns, std::bind_front(&Reporter::AddOne, this, pin));
      } else {
        AddOne(pin, Merged(concerns, pattern));
      }
    }
  }

  std::vector<AuditFinding> findings;

 private:
  void AddOne(const std::optional<std::string>& pin, const Concern& concern) {
    findings.push_back({concern.rule, Printable(concern.subject), Printable(Cut(redactor_.All(concern.detail), 600)),
                        StandingOf(concern, pin.has_value()), Printable(redactor_.All(pin.value_or(""))), approved_});
  }

  const Pins& pins_;
  bool approved_;
  Redactor redactor_{CurrentEnv()};
};

}  // namespace

std::vector<AuditFinding> Audit(const Git& git, const std::string& base, const std::string& head, bool approved) {
  const Sides sides = ReadSides(git, head, base);
  if (!sides.Start().has_config && !sides.head.has_config) {
    throw Refused(fmt::format("neither commit has an {}; commit it first", kConfigName));
  }
  const std::string& from = sides.Start().commit;
  const std::string& to = sides.head.commit;
  AuditedChange change{git, sides.Start().config, sides.head.config, git.TreeOf(to), git.Between(from, to), from, to};

  Concerns concerns;
  if (!sides.unreadable.empty()) {
    const std::string detail = "the change is compared with an earlier config, because of " + sides.unreadable;
    concerns.push_back({"config_mended", kConfigName, detail, {}, false});
  }
  AuditConfig(change, concerns);
  AddGuards(sides.base->config.audit, change.before.audit);
  for (const auto rule : {AuditTests, AuditWiring, AuditMutants, AuditKernels, AuditFigures, AuditTrust, AuditCi}) {
    rule(change, concerns);
  }
  if (concerns.empty()) {
    return {};
  }
  const Pins pins(git, from, to, change.files);
  Reporter reporter(pins, approved);
  for (const Concerns& group : GroupedByEdit(std::move(concerns))) {
    reporter.Add(group);
  }
  return std::move(reporter.findings);
}

Verdict VerdictOf(const AuditFinding& finding) {
  if (finding.standing == Standing::kLoosened) {
    return Verdict::kFail;
  }
  return finding.approved ? Verdict::kPass : Verdict::kNotMeasured;
}

}  // namespace assay
