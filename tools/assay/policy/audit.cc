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

std::vector<AuditFinding> Findings(Concerns concerns, const Pins& pins, bool approved) {
  const Redactor redactor(CurrentEnv());
  std::vector<AuditFinding> findings;
  for (Concern& concern : concerns) {
    concern.other_names.push_back(concern.subject);
    const std::optional<std::string> pin = pins.Naming(concern.other_names);
    findings.push_back({concern.rule, Printable(concern.subject), Printable(Cut(redactor.All(concern.detail), 600)),
                        StandingOf(concern, pin.has_value()), Printable(redactor.All(pin.value_or(""))), approved});
  }
  return findings;
}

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
  for (const auto rule : {AuditTests, AuditWiring, AuditMutants, AuditFigures, AuditTrust, AuditCi}) {
    rule(change, concerns);
  }
  if (concerns.empty()) {
    return {};
  }
  return Findings(std::move(concerns), Pins(git, from, to, change.files), approved);
}

Verdict VerdictOf(const AuditFinding& finding) {
  if (finding.standing == Standing::kLoosened) {
    return Verdict::kFail;
  }
  return finding.approved ? Verdict::kPass : Verdict::kNotMeasured;
}

}  // namespace assay
