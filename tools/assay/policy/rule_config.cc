// Ways in which assay.toml gets looser.
#include <algorithm>
#include <map>

#include "tools/assay/base/regex.h"
#include "tools/assay/policy/change.h"
#include "tools/assay/runners/allowances.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

// Paths that the pattern matches and few others do. They stand for the files that may be added later.
void AddProbes(std::string pattern, Tree& probes) {
  if (pattern.starts_with('!')) {
    pattern.erase(0, 1);
  }
  const bool anywhere = !Contains(pattern.substr(0, pattern.size() - 1), "/");
  if (pattern.ends_with('/')) {
    pattern += "**";
  }
  for (const char* deep : {"any/any", "any"}) {
    const std::string path(Trim(ReplaceAll(ReplaceAll(ReplaceAll(pattern, "**", deep), "*", "any"), "?", "a"), "/"));
    probes.push_back({path});
    if (anywhere) {
      probes.push_back({"any/" + path});
    }
  }
}

bool MatchesAny(const std::string& pattern, const Tree& tree) {
  const Globs globs({pattern.starts_with('!') ? pattern.substr(1) : pattern});
  return std::ranges::any_of(tree, [&](const Entry& entry) { return globs.Matches(entry.path, entry.submodule()); });
}

// The files of the head, and of its likely future, that were covered and no longer are. A pattern may go with its
// files.
Strings Lost(const Tree& head, const Strings& before, const Strings& after,
             const std::function<bool(const Entry&)>& lost) {
  Tree probes;
  for (const std::string& pattern : before) {
    if (MatchesAny(pattern, head)) {
      AddProbes(pattern, probes);
    }
  }
  for (const std::string& pattern : after) {
    AddProbes(pattern, probes);
  }
  Strings paths;
  for (const Entry& entry : head) {
    if (lost(entry)) {
      paths.push_back(entry.path);
    }
  }
  if (paths.empty() && std::ranges::any_of(probes, lost)) {
    paths.emplace_back("files that may be added");
  }
  return paths;
}

Strings Without(Strings items, const Strings& others) {
  const NameSet unwanted(others.begin(), others.end());
  std::erase_if(items, [&](const std::string& item) { return unwanted.contains(item); });
  return items;
}

// `shrinks` is for a list that guards what it matches; the others excuse what they match.
void CompareGlobs(const AuditedChange& change, const char* rule, const std::string& key, const Strings& before,
                  const Strings& after, bool shrinks, Concerns& concerns) {
  if (before == after) {
    return;
  }
  const Globs old_globs(before), new_globs(after);
  const Strings lost = Lost(change.head, before, after, [&](const Entry& entry) {
    return old_globs.Matches(entry.path, entry.submodule()) == shrinks &&
           new_globs.Matches(entry.path, entry.submodule()) != shrinks;
  });
  if (lost.empty()) {
    return;
  }
  Strings names = Without(after, before);
  std::ranges::copy(Without(before, after), std::back_inserter(names));
  concerns.push_back({rule, key, fmt::format("{} ({}) now leaves out {}", key, Some(names), Some(lost)), names});
}

// The keys that differ, apart from those that have a rule of their own.
Strings OtherChangedKeys(const Gate& before, const Gate& after) {
  std::vector<std::pair<std::string, std::string>> on_one_side;
  std::ranges::set_symmetric_difference(before.written, after.written, std::back_inserter(on_one_side));
  NameSet keys;
  for (const auto& item : on_one_side) {
    keys.insert(item.first);
  }
  return Without({keys.begin(), keys.end()},
                 {"allow_skip", "min_tests", "require_on", "inputs", "outputs", "in_place", "observe", "observe_build",
                  "require_tests", "watch", "own_kernels", "strict"});
}

// The words of a key's value, without the lengths that its written form has before each text.
std::multiset<std::string> WordsOf(const Gate& gate, const std::string& key) {
  const auto value = gate.written.find(key);
  std::multiset<std::string> words;
  Regex word(R"((?:^|[\[{,=])\d++:(*SKIP)(*FAIL)|\w++|[^\w\s])");
  for (std::size_t at = 0; value != gate.written.end() && word.Search(value->second, at); at = word.End()) {
    words.emplace(word.Group(0));
  }
  return words;
}

// The words that a key loses and gains, apart from those of the gate's name, which a placeholder may have put there.
std::string EditOf(const Gate& before, const Gate& after, const std::string& key) {
  const std::multiset<std::string> was = WordsOf(before, key), is = WordsOf(after, key);
  Strings lost, gained, own = {after.name};
  std::ranges::set_difference(was, is, std::back_inserter(lost));
  std::ranges::set_difference(is, was, std::back_inserter(gained));
  for (const std::string_view part : Split(after.name, '-')) {
    own.emplace_back(part);
  }
  return fmt::format("{}\n{}\n{}\n", key, Join(Without(lost, own)), Join(Without(gained, own)));
}

Concern OfGate(const char* rule, const Gate& gate, const std::string& detail, Strings names = {}, bool loosens = true) {
  return {rule, gate.name, detail, std::move(names), loosens, detail};
}

// An allowance is no wider than the old ones if they cover its own patterns, read as a name and a reason, on each card.
void CompareAllowances(const Gate& before, const Gate& after, Concerns& concerns) {
  std::map<std::string, Allowances> allowed_on;
  for (const Allowance& allowance : after.rules.allow_skip) {
    const auto was_allowed = [&](const std::string& card) {
      const Allowances& allowed = allowed_on.try_emplace(card, before.rules, card).first->second;
      return allowed.Cover({allowance.test.empty() ? std::string_view("*") : allowance.test}, allowance.reason);
    };
    if (!std::ranges::all_of(allowance.on.empty() ? Strings{""} : allowance.on, was_allowed)) {
      const std::string detail = fmt::format("{} may now skip: {}", Describe(allowance), allowance.why);
      const std::string& name = allowance.test.empty() ? allowance.reason : allowance.test;
      concerns.push_back(OfGate("skip_allowed", after, detail, {name.empty() ? "allow_skip" : name}));
    }
  }
}

// A pattern is still required if it names one of the new patterns, which is then at least as narrow.
void CompareRequiredTests(const Gate& before, const Gate& after, Concerns& concerns) {
  const Strings& required = before.rules.require_tests;
  const TestPatterns patterns(required);
  std::set<std::size_t> kept;
  for (const std::string& pattern : after.rules.require_tests) {
    std::ranges::copy(patterns.Naming(pattern), std::inserter(kept, kept.end()));
  }
  for (std::size_t place = 0; place < required.size(); ++place) {
    if (!kept.contains(place)) {
      const std::string& name = required[place];
      concerns.push_back(
          OfGate("requirement_dropped", after, name + " no longer has to pass", {"require_tests", name}));
    }
  }
}

void CompareInputs(const AuditedChange& change, const Gate& before, const Gate& after, Concerns& concerns) {
  if (before.inputs == after.inputs) {
    return;
  }
  const Inputs was(change.after, before), is(change.after, after);
  const Strings old_patterns = before.inputs.value_or(Strings{"**"}), new_patterns = after.inputs.value_or(Strings());
  const Strings lost = Lost(change.head, old_patterns, new_patterns,
                            [&](const Entry& entry) { return was.Has(entry) && !is.Has(entry); });
  if (!lost.empty()) {
    concerns.push_back(OfGate("inputs_narrowed", after, "its inputs now leave out " + Some(lost), {"inputs"}));
    concerns.back().edit = Join(Without(old_patterns, new_patterns)) + '\n' + Join(Without(new_patterns, old_patterns));
  }
}

void CompareOtherKeys(const Gate& before, const Gate& after, Concerns& concerns) {
  const Strings keys = OtherChangedKeys(before, after);
  if (keys.empty()) {
    return;
  }
  const std::string command = Has(keys, "command") ? ", to: " + after.command.Text() : "";
  Concern concern{"gate_changed", after.name, fmt::format("{} changed{}", Join(keys), command), keys, false};
  for (const std::string& key : keys) {
    concern.edit += EditOf(before, after, key);
  }
  concerns.push_back(std::move(concern));
}

void CompareGate(const AuditedChange& change, const Gate& before, const Gate& after, Concerns& concerns) {
  CompareAllowances(before, after, concerns);
  if (after.rules.min_tests < before.rules.min_tests) {
    const std::string detail =
        fmt::format("min_tests goes from {} to {}", before.rules.min_tests, after.rules.min_tests);
    concerns.push_back(OfGate("min_tests_lowered", after, detail, {"min_tests"}));
  }
  if (const Strings dropped = Without(before.require_on, after.require_on); !dropped.empty()) {
    concerns.push_back(
        OfGate("requirement_dropped", after, "no longer required on compute " + Join(dropped), {"require_on"}));
  }
  CompareRequiredTests(before, after, concerns);
  CompareInputs(change, before, after, concerns);
  CompareOtherKeys(before, after, concerns);
}

// A new gate takes no check away, so there these keys only need review.
void CompareSafeguards(const Gate* before, const Gate& after, Concerns& concerns) {
  const Gate defaults;
  const Gate& old = before != nullptr ? *before : defaults;
  const auto add = [&](const char* rule, const char* key, const char* detail) {
    concerns.push_back(OfGate(rule, after, detail, {key}, before != nullptr));
  };
  if (after.in_place && !old.in_place) {
    add("built_in_place", "in_place", "it is built in the author's own tree, where earlier products may decide");
  }
  if (!after.observe && old.observe) {
    add("observation_dropped", "observe", "`observe = false` leaves unchecked what it reads and loads");
  }
  if (!after.observe_build && old.observe_build) {
    add("observation_dropped", "observe_build", "`observe_build = false` leaves unchecked what its build reads");
  }
  if (!after.watch && old.watch) {
    add("watching_dropped", "watch", "`watch = false` lets it pass without using its card");
  }
  if (!after.own_kernels && old.own_kernels) {
    add("watching_dropped", "own_kernels", "`own_kernels = false` lets it pass without launching a kernel of the tree");
  }
  if (!after.strict && old.strict) {
    add("strict_dropped", "strict", "it no longer runs strictly");
  }
}

// Every build can read a shared path, and no digest covers what is in it.
void CompareShared(const Strings& before, const Strings& after, Concerns& concerns) {
  for (const std::string& path : after) {
    const auto holds_it = [&](const std::string& old) { return (path + "/").starts_with(old + "/"); };
    if (std::ranges::none_of(before, holds_it)) {
      concerns.push_back({"path_shared", path, "every build may now read it, though it is no input", {"share"}});
    }
  }
}

bool DeclaresOtherOutputs(const Gate* before, const Gate& after) {
  if (before == nullptr) {
    return !after.outputs.empty() || !after.report.empty();
  }
  return before->outputs != after.outputs || before->report != after.report;
}

// Outputs are inputs of no gate, whichever gate declares them.
void CompareOutputs(const AuditedChange& change, Concerns& concerns) {
  const Outputs was(change.before), is(change.after);
  Strings names;
  for (const Gate& gate : change.after.gates) {
    if (DeclaresOtherOutputs(change.before.Find(gate.name), gate)) {
      names.push_back(gate.name);
      names.insert(names.end(), gate.outputs.begin(), gate.outputs.end());
    }
  }
  if (names.empty() || change.before.gates.empty()) {
    return;
  }
  Strings lost;
  for (const Entry& entry : change.head) {
    if (is.Has(entry.path) && !was.Has(entry.path)) {
      lost.push_back(entry.path);
    }
  }
  const std::string detail = lost.empty() ? "it declares new outputs, which are inputs of no gate"
                                          : "its outputs take " + Some(lost) + " from every gate's inputs";
  concerns.push_back({"outputs_widened", names.front(), detail, names, !lost.empty()});
}

void CompareGates(const AuditedChange& change, const NameSet& no_longer_required, Concerns& concerns) {
  for (const Gate& gate : change.before.gates) {
    const Gate* now = change.after.Find(gate.name);
    if (now == nullptr) {
      concerns.push_back(OfGate("gate_removed", gate, "the gate is gone"));
      continue;
    }
    if (no_longer_required.contains(gate.name)) {
      concerns.push_back(OfGate("requirement_dropped", gate, "verify no longer demands it", {"require"}));
    }
    CompareGate(change, gate, *now, concerns);
  }
}

void CompareMaxAge(const Lane& before, const Lane& after, Concerns& concerns) {
  constexpr double kHour = 3600;
  const bool raised = before.max_age_s && (!after.max_age_s || *after.max_age_s > *before.max_age_s);
  if (raised) {
    const std::string now = after.max_age_s ? fmt::format("{}", *after.max_age_s / kHour) : "no limit";
    const std::string detail = fmt::format("max_age goes from {} hours to {}", *before.max_age_s / kHour, now);
    concerns.push_back({"max_age_raised", before.name, detail, {"max_age"}});
  }
}

// A lane that is gone counts as an empty one. A gate that is gone or no longer required has a concern already.
void CompareLanes(const AuditedChange& change, const NameSet& no_longer_required, Concerns& concerns) {
  std::map<std::string, Lane> lanes_after;
  for (const Lane& lane : change.after.lanes) {
    lanes_after[lane.name] = lane;
  }
  for (const Lane& lane : change.before.lanes) {
    const Lane& now = lanes_after[lane.name];
    CompareMaxAge(lane, now, concerns);
    if (const Strings gone = Without(lane.probes, now.probes); !gone.empty()) {
      concerns.push_back({"lane_changed", lane.name, "it no longer runs the probe " + Some(gone), {}, false});
    }
    for (const std::string& gate : Without(lane.gates, now.gates)) {
      if (change.after.Find(gate) != nullptr && !no_longer_required.contains(gate)) {
        const std::string detail = "it is no longer in the lane " + lane.name;
        concerns.push_back(OfGate("lane_changed", change.after.GateNamed(gate), detail, {lane.name}, false));
      }
    }
  }
}

}  // namespace

void AuditConfig(const AuditedChange& change, Concerns& concerns) {
  const Config& before = change.before;
  const Config& after = change.after;
  const Strings dropped = Without(before.Required(), after.Required());
  const NameSet no_longer_required(dropped.begin(), dropped.end());
  CompareGates(change, no_longer_required, concerns);
  CompareLanes(change, no_longer_required, concerns);
  if (before.require_mutants && !after.require_mutants) {
    concerns.push_back({"requirement_dropped", "require_mutants", "it is no longer set"});
  }
  if (before.gates.empty()) {
    return;
  }
  for (const Gate& gate : after.gates) {
    CompareSafeguards(before.Find(gate.name), gate, concerns);
  }
  CompareShared(before.mutants.share, after.mutants.share, concerns);
  CompareOutputs(change, concerns);
  CompareGlobs(change, "ignore_widened", "ignore", before.ignore, after.ignore, false, concerns);
  CompareGlobs(change, "guard_narrowed", "tests", before.TestPatterns(), after.TestPatterns(), true, concerns);
  CompareGlobs(change, "guard_narrowed", "budgets", before.audit.budgets, after.audit.budgets, true, concerns);
  CompareGlobs(change, "guard_narrowed", "ratchets", before.audit.ratchets, after.audit.ratchets, true, concerns);
  CompareGlobs(change, "guard_narrowed", "ci", before.audit.ci, after.audit.ci, true, concerns);
  const auto caps = [](const MutantSettings& m) { return std::tie(m.timeout_factor, m.min_timeout_s, m.memory); };
  if (caps(before.mutants) != caps(after.mutants)) {
    concerns.push_back({"mutant_settings_changed", "mutants", "the limits of mutants changed", {}, false});
  }
}

}  // namespace assay
