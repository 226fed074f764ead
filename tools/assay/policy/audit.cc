#include "tools/assay/policy/audit.h"

#include <set>

#include "tools/assay/base/glob.h"
#include "tools/assay/policy/change.h"
#include "tools/assay/policy/pins.h"
#include "tools/assay/tree/workspace.h"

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

std::vector<AuditFinding> Audit(const Git& git, const std::string& base, const std::string& head, bool approved) {
  const std::string to = git.Commit(head), base_commit = git.Commit(base);
  const std::string from = git.MergeBase(base_commit, to).value_or(base_commit);
  const std::optional<Config> before = ConfigAt(git, from), after = ConfigAt(git, to);
  if (!before && !after) {
    throw Refused(fmt::format("neither commit has an {}; commit it first", kConfigName));
  }
  AuditedChange change{
      git, before.value_or(Config()), after.value_or(Config()), git.TreeOf(to), git.Between(from, to), from, to};

  Concerns concerns;
  AuditConfig(change, concerns);
  if (const std::optional<Config> now = from == base_commit ? std::nullopt : ConfigAt(git, base_commit)) {
    // Files that the base has begun to guard since the change forked from it.
    for (const auto list : {&AuditSettings::budgets, &AuditSettings::ratchets, &AuditSettings::ci}) {
      (change.before.audit.*list)
          .insert((change.before.audit.*list).end(), (now->audit.*list).begin(), (now->audit.*list).end());
    }
  }
  for (const auto rule : {AuditTests, AuditWiring, AuditMutants, AuditFigures, AuditTrust, AuditCi}) {
    rule(change, concerns);
  }
  if (concerns.empty()) {
    return {};
  }

  const Pins pins(git, from, to, change.files);
  std::vector<AuditFinding> findings;
  for (Concern& concern : concerns) {
    concern.other_names.push_back(concern.subject);
    const std::optional<std::string> pin = pins.Naming(concern.other_names);
    const Standing standing = !concern.loosens ? Standing::kNeedsReview : pin ? Standing::kPinned : Standing::kLoosened;
    findings.push_back({concern.rule, Printable(concern.subject), Printable(Cut(concern.detail, 600)), standing,
                        Printable(pin.value_or("")), approved});
  }
  return findings;
}

Verdict VerdictOf(const AuditFinding& finding) {
  if (finding.standing == Standing::kLoosened) {
    return Verdict::kFail;
  }
  return finding.approved ? Verdict::kPass : Verdict::kNotMeasured;
}

}  // namespace assay
