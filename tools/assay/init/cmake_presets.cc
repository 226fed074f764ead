#include "tools/assay/init/cmake_presets.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace assay {
namespace {

using nlohmann::json;

constexpr int kMostDepth = 32;

Strings OneOrMany(const json& value) {
  return value.is_string() ? Strings{value.get<std::string>()} : value.get<Strings>();
}

// The presets of one type, such as "testPresets", in the order of the files.
class PresetList {
 public:
  void Add(const json& presets) {
    for (const json& preset : presets) {
      order_.push_back(preset.at("name"));
      written_[order_.back()] = preset;
    }
  }

  std::vector<json> Visible() {
    std::vector<json> visible;
    for (const std::string& name : order_) {
      if (!written_.at(name).value("hidden", false)) {
        visible.push_back(Resolved(name, 0));
      }
    }
    return visible;
  }

 private:
  // An earlier parent outranks a later one.
  const json& Resolved(const std::string& name, int depth) {
    if (!resolved_.contains(name)) {
      if (depth > kMostDepth) {
        throw Refused(
            fmt::format("CMakePresets.json: '{}' inherits from itself, or through too many", Printable(name)));
      }
      const json written = written_.contains(name) ? written_.at(name) : json::object();
      const Strings parents = OneOrMany(written.value("inherits", json::array()));
      json whole = json::object();
      std::for_each(parents.rbegin(), parents.rend(),
                    [&](const std::string& parent) { whole.merge_patch(Resolved(parent, depth + 1)); });
      whole.merge_patch(written);
      resolved_[name] = std::move(whole);
    }
    return resolved_.at(name);
  }

  Strings order_;
  std::map<std::string, json> written_, resolved_;
};

struct PresetFiles {
  PresetList configure, build, test;
  NameSet read;

  void Read(const ProjectFiles& files, const fs::path& path, int depth) {
    if (!files.Has(path.native()) || depth > kMostDepth || !read.insert(path).second) {
      return;
    }
    const auto limit_nesting = [&](int nesting, json::parse_event_t, json&) {
      if (nesting > kMostDepth) {
        throw Refused(fmt::format("{} is nested more than {} deep", Printable(path.native()), kMostDepth));
      }
      return true;
    };
    const json file = json::parse(files.Text(path), limit_nesting, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    configure.Add(file.value("configurePresets", json::array()));
    build.Add(file.value("buildPresets", json::array()));
    test.Add(file.value("testPresets", json::array()));
    for (const std::string& included : file.value("include", Strings())) {
      Read(files, (path.parent_path() / included).lexically_normal(), depth + 1);
    }
  }
};

// Puts in the macros that tell one machine from another.
std::string OnThisMachine(const std::string& text) {
  std::string result = ReplaceAll(text, "${hostSystemName}", "Linux");
  for (const std::string& macro : FindAll(R"((\$p?env\{\w+\}))", text)) {
    result = ReplaceAll(result, macro, Lookup(CurrentEnv(), FindAll(R"(\{(\w+))", macro).at(0)));
  }
  return result;
}

bool Compares(const std::string& type, const json& condition) {
  const auto text = [&](const char* key) { return OnThisMachine(condition.value(key, "")); };
  if (type == "equals" || type == "notEquals") {
    return text("lhs") == text("rhs");
  }
  if (type == "inList" || type == "notInList") {
    return Has(condition.value("list", Strings()), text("string"));
  }
  return Occurs(text("regex"), text("string"));
}

bool Holds(const json& condition) {
  if (!condition.is_object()) {
    return condition != false;
  }
  const std::string type = condition.at("type");
  if (type == "const") {
    return condition.at("value");
  }
  if (type == "not") {
    return !Holds(condition.at("condition"));
  }
  if (type == "anyOf" || type == "allOf") {
    const json& parts = condition.at("conditions");
    const auto holding = static_cast<std::size_t>(std::count_if(parts.begin(), parts.end(), Holds));
    return type == "anyOf" ? holding > 0 : holding == parts.size();
  }
  return Compares(type, condition) != type.starts_with("not");
}

bool IsEnabled(const json& preset) { return Holds(preset.value("condition", json())); }

std::map<std::string, std::string> VariablesOf(const json& preset) {
  std::map<std::string, std::string> variables;
  const json written = preset.value("cacheVariables", json::object());
  for (const auto& item : written.items()) {
    const json value = item.value().is_object() ? item.value().at("value") : item.value();
    variables[item.key()] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return variables;
}

bool HasItsTools(const json& preset) {
  std::map<std::string, std::string> variables = VariablesOf(preset);
  const std::string generator = preset.value("generator", "Unix Makefiles");
  const bool has_generator = generator == "Unix Makefiles" || (generator.starts_with("Ninja") && IsInstalled("ninja"));
  const auto is_missing = [](const std::string& written) {
    const std::string program = OnThisMachine(written);
    return !program.empty() && !Contains(program, "$") && !IsInstalled(program);
  };
  const std::string toolchain = OnThisMachine(preset.value("toolchainFile", variables["CMAKE_TOOLCHAIN_FILE"]));
  const bool lacks_toolchain = toolchain.starts_with('/') && !Stat(toolchain);
  return has_generator && !lacks_toolchain && Has({"", "Linux"}, variables["CMAKE_SYSTEM_NAME"]) &&
         !is_missing(variables["CMAKE_C_COMPILER"]) && !is_missing(variables["CMAKE_CXX_COMPILER"]);
}

// The first preset of this configure preset that lacks the key `narrowing`, or else the first that has it.
json BestFor(const std::string& configure, const std::vector<json>& presets, const char* narrowing) {
  json best = json::object();
  for (const json& preset : presets) {
    const bool is_better = best.empty() || (best.contains(narrowing) && !preset.contains(narrowing));
    if (is_better && preset.value("configurePreset", "") == configure && IsEnabled(preset)) {
      best = preset;
    }
  }
  return best;
}

void SetFolder(const json& configure, CmakePreset& preset) {
  const std::string written = ReplaceAll(configure.value("binaryDir", ""), "${presetName}", preset.configure);
  std::string_view folder = written;
  Consume(folder, "${sourceDir}/");
  preset.builds_in_tree = Occurs(R"(^[^/$~])", folder) && !Contains(folder, "..");
  if (preset.builds_in_tree && !Contains(folder, "$")) {
    preset.folder = Trim(folder, "/");
  }
}

// Lower is better.
int Rank(const std::string& name, const json& test) {
  const bool is_special = Occurs("(?i)san\\b|sanit|cov|tidy|lint|fuzz|bench|valgrind|docs?\\b", name);
  const bool is_usual = Occurs(R"((?i)\b(default|dev|tests?)\b)", name);
  return (is_special ? 8 : 0) + (test.empty() ? 4 : 0) + (test.contains("filter") ? 2 : 0) + (is_usual ? 0 : 1);
}

std::vector<CmakePreset> Ranked(PresetFiles& lists) {
  const std::vector<json> builds = lists.build.Visible(), tests = lists.test.Visible();
  std::multimap<int, CmakePreset> ranked;
  for (const json& configure : lists.configure.Visible()) {
    if (!IsEnabled(configure) || !HasItsTools(configure)) {
      continue;
    }
    CmakePreset preset{.configure = configure.at("name"), .variables = VariablesOf(configure)};
    const json build = BestFor(preset.configure, builds, "targets");
    const json test = BestFor(preset.configure, tests, "filter");
    preset.build = build.contains("targets") ? "" : build.value("name", "");
    preset.test = test.value("name", "");
    if (Contains(configure.value("generator", ""), "Multi-Config")) {
      preset.configuration = test.value("configuration", "Debug");
    }
    SetFolder(configure, preset);
    ranked.emplace(Rank(preset.configure, test), preset);
  }
  std::vector<CmakePreset> presets;
  for (const auto& [rank, preset] : ranked) {
    presets.push_back(preset);
  }
  return presets;
}

}  // namespace

std::vector<CmakePreset> UsablePresets(const ProjectFiles& files) {
  try {
    PresetFiles lists;
    lists.Read(files, "CMakePresets.json", 0);
    return Ranked(lists);
  } catch (const json::exception& error) {
    throw Refused(fmt::format("CMakePresets.json or a file that it includes is not valid: {}",
                              Printable(Cut(error.what(), 300))));
  }
}

}  // namespace assay
