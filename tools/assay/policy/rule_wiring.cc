// Changes to build files and test settings that may keep a declared test from running. No rule can be sure of them.
#include <algorithm>
#include <array>
#include <map>

#include "tools/assay/base/glob.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/policy/change.h"
#include "tools/assay/source/settings.h"
#include "tools/assay/tree/build_files.h"

namespace assay {
namespace {

enum class Harm : std::uint8_t {
  kAdded,       // A new value excludes tests.
  kAddedToOld,  // The same, unless it comes with a new test.
  kLost,        // Each value brings tests in.
  kSelects,     // The same, and without the key all tests run.
};

struct SettingRule {
  std::string_view file, key;  // Patterns, as are the others.
  Harm harm;
  std::string_view value = "*", owner = "*";
};

constexpr std::string_view kOff = "[fFoOnN0][!nN]*";  // As false, OFF and NO, but not ON.

constexpr std::array kSettingRules = std::to_array<SettingRule>({
    {"Cargo.toml", "workspace.exclude", Harm::kAdded},
    {"Cargo.toml", "workspace.members", Harm::kLost},
    {"Cargo.toml", "workspace.default-members", Harm::kSelects},
    {"Cargo.toml", "features.default", Harm::kLost},
    {"Cargo.toml", "test.required-features", Harm::kAdded},
    {"Cargo.toml", "bin.required-features", Harm::kAdded},
    {"Cargo.toml", "test.path", Harm::kLost},
    {"Cargo.toml", "*test", Harm::kAdded, "false"},
    {"Cargo.toml", "package.auto*", Harm::kAdded, "false"},
    {"Cargo.toml", "[tl][ei]*.harness", Harm::kAdded, "false"},
    {"config.toml", "target.*.runner", Harm::kAdded},
    {"nextest.toml", "*.default-filter", Harm::kAdded},
    {"nextest.toml", "*.retries*", Harm::kAdded, "[!0]*"},
    {"nextest.toml", "*.on-timeout", Harm::kAdded, "pass"},
    {"CMake*Presets.json", "testPresets.name", Harm::kLost},
    {"CMake*Presets.json", "testPresets.filter.*", Harm::kAdded},
    {"CMake*Presets.json", "testPresets.condition*", Harm::kAdded},
    {"CMake*Presets.json", "testPresets.execution.repeat.mode", Harm::kAdded, "[ua]*-[pt]*"},
    {"CMake*Presets.json", "testPresets.execution.noTestsAction", Harm::kAdded, "ignore"},
    {"CMake*Presets.json", "*.cacheVariables.*[Tt][Ee][Ss][Tt]*", Harm::kAdded, kOff},
    {"CMake*Presets.json", "*.cacheVariables.*[Tt][Ee][Ss][Tt]*", Harm::kAdded, "0"},
    {"meson.build", "test.should_fail", Harm::kAdded, "[!f]*"},
    {"meson.build", "test.expected_*", Harm::kAdded, "[!f0]*"},
    {"meson.build", "test.suite", Harm::kAddedToOld},
    {"meson.build", "add_test_setup.exclude_suites", Harm::kAdded},
    {"meson.build", "project.default_options", Harm::kAdded, "*test*=[fd]*"},
    {"meson*options*", "option.value", Harm::kAdded, "[fd][ai][ls][sa]*", "*test*"},
    {"BUILD*", "*_test.tags", Harm::kAdded, "manual"},
    {"BUILD*", "*_test.tags", Harm::kAddedToOld},
    {"BUILD*", "*_test.flaky", Harm::kAdded, "[T1]*"},
    {"BUILD*", "*_test.target_compatible_with*", Harm::kAddedToOld},
    {"BUILD*", "*_test.srcs.glob.exclude", Harm::kAddedToOld},
    {"BUILD*", "*_test.srcs*", Harm::kLost},
    {"BUILD*", "test_suite.tests", Harm::kSelects},
});

constexpr const char* kExclusions =
    R"re((?m)(?:^|\s)#[^\n]*+(*SKIP)(*FAIL))re"
    // pytest's settings.
    R"re(|\b(?:addopts|testpaths|python_(?:files|functions|classes)|collect_ignore(?:_glob)?|norecursedirs))re"
    R"re(\s*+\+?=\s*+(?:\[[^\]]*+\]?|.*+(?:\n[ \t].*+)*+))re"
    // Flags of any runner, and hooks.
    R"re(|(?:--(?:ignore|deselect|g?test_filter|test_tag_filters|no-suite|exclude-regex|label-exclude|test-case-exclude))re"
    R"re(|--skip\s|\b(?:ctest|pytest|cargo)\b.{0,200}?\s(?:-[EkRL]|-LE|--exclude)\s|\bpytest\b.{0,200}?\s-m\s)re"
    R"re(|\b(?:pytest_collection_modifyitems|pytest_ignore_collect|collect_ignore(?:_glob)?\.|subdir_done|disabler\())re"
    // CTest's properties.
    R"re(|\b(?:DISABLED\s++(?!OFF|FALSE|0)"?\w|WILL_FAIL|SKIP_RETURN_CODE|SKIP_REGULAR_EXPRESSION|CTEST_CUSTOM_TESTS_IGNORE)re"
    R"re(|G?TEST_FILTER|TEST_SPEC)).*+)re"
    // An option of CMake's for tests that is off.
    R"re(|(?i:\b(?:option|set)\s*+\(\s*+(?=\w{0,80}test)\w++\s(?:"[^"]{0,400}+"|[^()"]){0,400}?\b(?:OFF|FALSE)\b))re";

std::string FileName(const std::string& path) { return fs::path(path).filename(); }
bool IsBazelFile(const std::string& name) { return name == "BUILD" || name == "BUILD.bazel" || name.ends_with(".bzl"); }

bool IsWiring(const Entry& entry) {
  const Strings settings = {"pytest.ini", "pytest.toml", "conftest.py",  "pyproject.toml", "setup.cfg",
                            "tox.ini",    "Cargo.toml",  "nextest.toml", ".bazelrc",       "CTestCustom.cmake.in"};
  const std::string name = FileName(entry.path);
  return !entry.submodule() && (IsBuildFile(entry.path) || IsBazelFile(name) || Has(settings, name) ||
                                entry.path.ends_with(".cargo/config.toml"));
}

bool SpeaksOfTests(std::string_view word) {
  const std::string lower = Join(NameParts(word), "");
  const bool checks_output = word == "PASS_REGULAR_EXPRESSION" || word == "FAIL_REGULAR_EXPRESSION";
  return checks_output || (Contains(lower, "test") && !Contains(lower, "googletest") && !Contains(lower, "latest"));
}

using Words = std::multimap<std::string, std::string>;  // Each with a file that has it.

// What the build files and test settings on one side of the change say.
struct Wiring {
  Words bringing;  // Words that may bring tests in.
  Words excluding;
  std::map<std::string, std::set<Setting>> settings;  // By path.

  void Read(const std::string& path, const std::string& text) {
    const std::string name = FileName(path);
    Regex word(R"re((?m)(?:(?:^|\s)#[^\n]*+|"[^"\n ]*+ [^"\n]*+")(*SKIP)(*FAIL)|"?([\w.-]++)"?)re");
    for (std::size_t at = 0; word.Search(text, at); at = word.End()) {
      if (SpeaksOfTests(word.Group(1))) {
        bringing.emplace(word.Group(1), path);
      }
    }
    Regex exclusion(kExclusions);
    for (std::size_t at = 0; exclusion.Search(text, at); at = exclusion.End()) {
      excluding.emplace(ReplaceAll(std::string(Trim(exclusion.Group(0))), "\r", ""), path);
    }
    for (const std::string& item : LoopItems(name, text)) {
      bringing.emplace(item, path);
    }
    if (std::ranges::any_of(kSettingRules, [&](const SettingRule& rule) { return MatchName(rule.file, name); })) {
      std::ranges::copy(ReadSettings(text), std::inserter(settings[path], settings[path].end()));
    }
  }

  static Strings LoopItems(const std::string& name, const std::string& text) {
    if (name == "CMakeLists.txt" || name.ends_with(".cmake")) {
      return CMakeLoopItems(text);
    }
    return name == "meson.build" || IsBazelFile(name) ? MesonOrBazelLoopItems(text) : Strings();
  }
};

Wiring ReadWiring(const AuditedChange& change, Tree side, Concerns& concerns) {
  std::erase_if(side, std::not_fn(IsWiring));
  const Strings texts = change.Texts(side);
  Wiring wiring;
  for (std::size_t i = 0; i < side.size(); ++i) {
    try {
      wiring.Read(side[i].path, texts[i]);
    } catch (const Refused& error) {
      concerns.push_back({"test_unread", side[i].path, error.what(), {}, false});
    }
  }
  return wiring;
}

NameSet RemovedNames(const Git::Change& files) {
  NameSet names;
  for (const Entry& entry : files.before) {
    if (FindEntry(files.after, entry.path) == nullptr) {
      names.insert(FileName(entry.path));
    }
  }
  return names;
}

// For each file, the words that have left it for no other. The name of a file that is gone may go with it.
std::map<std::string, Strings> LostWords(const Words& before, const Words& after, const NameSet& removed_names) {
  std::multiset<Words::value_type> lost(before.begin(), before.end());
  std::multiset<std::string> gained;
  for (const auto& item : after) {
    if (lost.extract(item).empty()) {
      gained.insert(item.first);
    }
  }
  std::map<std::string, Strings> by_file;
  for (const auto& [word, path] : lost) {
    if (!gained.extract(word).empty() || removed_names.contains(word)) {
      continue;
    }
    Strings& what = by_file[path];
    if (what.empty() || what.back() != "without " + word) {
      what.push_back("without " + word);
    }
  }
  return by_file;
}

// The settings of one file that a rule is about.
struct RuledSettings {
  RuledSettings(const SettingRule& rule, const std::set<Setting>& all) {
    for (const Setting& setting : all) {
      owners.insert(setting.owner);
      if (MatchName(rule.key, setting.key) && MatchName(rule.value, setting.value) &&
          MatchName(rule.owner, setting.owner)) {
        values.insert(setting);
        owners_with_key.insert(setting.owner);
      }
    }
  }

  std::set<Setting> values;
  NameSet owners, owners_with_key;
};

std::string Described(const char* word, const Setting& setting) {
  return fmt::format("{} {} = {}{}", word, setting.key, setting.value,
                     setting.owner.empty() ? "" : " in " + setting.owner);
}

void CompareSettings(Harm harm, const RuledSettings& before, const RuledSettings& after, Strings& what) {
  for (const Setting& setting : after.values) {
    const bool narrows_old =
        before.owners.contains(setting.owner) &&
        (harm == Harm::kAddedToOld || (harm == Harm::kSelects && !before.owners_with_key.contains(setting.owner)));
    if (!before.values.contains(setting) && (harm == Harm::kAdded || narrows_old)) {
      what.push_back(Described("with", setting));
    }
  }
  for (const Setting& setting : before.values) {
    const bool brought_tests =
        harm == Harm::kLost || (harm == Harm::kSelects && after.owners_with_key.contains(setting.owner));
    if (brought_tests && !after.values.contains(setting)) {
      what.push_back(Described("without", setting));
    }
  }
}

}  // namespace

void AuditWiring(const AuditedChange& change, Concerns& concerns) {
  Wiring before = ReadWiring(change, change.files.before, concerns);
  Wiring after = ReadWiring(change, change.files.after, concerns);
  std::map<std::string, Strings> by_file = LostWords(before.bringing, after.bringing, RemovedNames(change.files));
  if (change.before.gates.empty()) {
    after = {};  // Nothing was required, so nothing is excluded.
  }
  for (const auto& [text, path] : after.excluding) {
    if (before.excluding.extract(text).empty()) {
      by_file[path].push_back("with " + text);
    }
  }
  for (const auto& [path, settings] : after.settings) {
    for (const SettingRule& rule : kSettingRules) {
      if (MatchName(rule.file, FileName(path))) {
        CompareSettings(rule.harm, {rule, before.settings[path]}, {rule, settings}, by_file[path]);
      }
    }
  }
  for (const auto& [path, what] : by_file) {
    if (!what.empty()) {
      concerns.push_back({"test_wiring_changed", path, "fewer tests may run now, " + Some(what, 5), {}, false});
    }
  }
}

}  // namespace assay
