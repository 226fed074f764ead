#include "tools/assay/init/cargo_workspace.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>

#include "tools/assay/base/glob.h"
#include "tools/assay/init/build_options.h"

namespace assay {
namespace {

using nlohmann::json;

constexpr const char* kCudaCrate = R"(^(dep:)?(cudarc|cust|rustacuda|cuda[\w-]*-sys)$|/cuda$)";
constexpr const char* kNotForEveryMachine =
    R"((?i)(^|[_-])(nightly|unstable|no.?std|metal|accelerate|mkl|rocm|hip|opencl|vulkan|wgpu|wasm|windows|macos)([_-]|$))";

// The conditions on tests: `cfg` beside `#[test]`, `cfg(all(test, ...))`, and `cfg` on a module of tests.
constexpr const char* kConditionOnATest =
    R"((#\[cfg\([^\]]*+\]\s*+(?=(?:#\[[^\]]*+\]\s*+){0,8}?(?:#\[(?:\w+::)?test\b|#\[cfg\(test\)|mod tests?\b)))"
    R"(|(?:#\[(?:\w+::)?test\]|#\[cfg\(test\)\])\s*+#\[cfg\([^\]]*+\]|cfg\(all\([^\]]*?\btest\b[^\]]*+\]))";
constexpr const char* kConditionOnAFile = R"((#!\[cfg\([^\]]*+\]))";

// Features that need a nightly compiler, or that the crate refuses in some company.
constexpr const char* kRiskyCondition = R"((cfg_attr\([^\]]*?\bfeature\(|#\[cfg\(all\([^\]]*+\]\s*+compile_error!))";

Strings FeaturesIn(const std::string& expression, std::string_view source) {
  Strings features;
  for (const std::string& condition : FindAll(expression, source)) {
    std::ranges::move(FindAll(R"re((?<!not\()feature\s*=\s*"([^"]+)")re", condition), std::back_inserter(features));
  }
  return features;
}

bool HasDocTest(std::string_view source) {
  bool is_inside = false;
  for (const std::string& language : FindAll(R"((?m)^[ \t]*//[/!][ \t]*```+(.*))", source)) {
    if (!is_inside && Occurs(R"(^(\W|rust|no_run|should_panic|compile_fail|edition\d+)*+$)", language)) {
      return true;
    }
    is_inside = !is_inside;
  }
  return false;
}

class Package {
 public:
  Package(const json& package, const ProjectFiles& files) : package_(package), files_(files) {
    const fs::path manifest = package.at("manifest_path").get<std::string>();
    folder_ = fs::path(Within(fs::canonical(files.root()), manifest).value_or("../x")).parent_path();
    features_ = package.at("features").get<std::map<std::string, Strings>>();
  }

  void AddTo(CargoWorkspace& workspace) const {
    const NameSet defaults = Enabled("default");
    workspace.uses_cuda = workspace.uses_cuda || BringsCuda(defaults) || RequiresCudaCrate();
    workspace.has_doc_tests = workspace.has_doc_tests || HasDocTests();
    AddFeatures(defaults, workspace);
  }

 private:
  void AddFeatures(const NameSet& defaults, CargoWorkspace& workspace) const {
    const NameSet needed = NeededByTests();
    for (const std::string& feature : std::views::keys(features_)) {
      if (defaults.contains(feature)) {
        continue;
      }
      const bool is_needed = needed.contains(feature);
      const bool names_cuda = SwitchesCuda(feature) || SwitchesCardTests(feature);
      const bool stands_for_cuda = BringsCuda(Enabled(feature)) && (is_needed || !HasCudaSwitch());
      if (names_cuda || stands_for_cuda) {
        workspace.cuda_features.insert(Qualified(feature));
      } else if (is_needed && !Occurs(kNotForEveryMachine, feature)) {
        workspace.test_features.insert(Qualified(feature));
      }
    }
  }

  bool HasCudaSwitch() const {
    return std::ranges::any_of(features_, [](const auto& feature) { return SwitchesCuda(feature.first); });
  }

  // The feature, and all that it turns on.
  NameSet Enabled(const std::string& feature) const {
    NameSet enabled;
    for (Strings waiting = {feature}; !waiting.empty();) {
      const std::string next = std::move(waiting.back());
      waiting.pop_back();
      if (enabled.insert(next).second && features_.contains(next)) {
        std::ranges::copy(features_.at(next), std::back_inserter(waiting));
      }
    }
    return enabled;
  }

  static bool BringsCuda(const NameSet& enabled) {
    return std::ranges::any_of(enabled,
                               [](const std::string& item) { return SwitchesCuda(item) || Occurs(kCudaCrate, item); });
  }

  bool RequiresCudaCrate() const {
    const json& dependencies = package_.at("dependencies");
    return std::any_of(dependencies.begin(), dependencies.end(), [](const json& dependency) {
      return dependency.at("optional") == false && Occurs(kCudaCrate, dependency.value("name", ""));
    });
  }

  Strings Sources(const std::string& subfolder) const {
    return files_.Matching({LiteralPattern((folder_ / subfolder).native()) + "/**/*.rs"});
  }

  NameSet NeededByTests() const {
    Strings needed, risky;
    const auto add = [](Strings& list, const Strings& more) { list.insert(list.end(), more.begin(), more.end()); };
    for (const json& target : package_.at("targets")) {
      if (target.value("test", false)) {
        add(needed, target.value("required-features", Strings()));
      }
    }
    for (const std::string& path : Sources("tests")) {
      add(needed, FeaturesIn(kConditionOnAFile, files_.Text(path)));
    }
    for (const char* subfolder : {"src", "tests"}) {
      for (const std::string& path : Sources(subfolder)) {
        const std::string source = files_.Text(path);
        add(needed, FeaturesIn(kConditionOnATest, source));
        add(risky, FeaturesIn(kRiskyCondition, source));
      }
    }
    std::erase_if(needed, [&](const std::string& feature) { return Has(risky, feature); });
    return {needed.begin(), needed.end()};
  }

  bool HasDocTests() const {
    const json& targets = package_.at("targets");
    const bool runs_them =
        std::any_of(targets.begin(), targets.end(), [](const json& target) { return target.value("doctest", false); });
    return runs_them &&
           std::ranges::any_of(Sources("src"), [&](const std::string& path) { return HasDocTest(files_.Text(path)); });
  }

  // cargo's first resolver does not take the root package's own name before a feature.
  std::string Qualified(const std::string& feature) const {
    return folder_.empty() ? feature : package_.value("name", "") + "/" + feature;
  }

  const json& package_;
  const ProjectFiles& files_;
  fs::path folder_;
  std::map<std::string, Strings> features_;
};

}  // namespace

CargoWorkspace DescribeCargoWorkspace(const ProjectFiles& files) {
  const Captured metadata = Capture({.argv = {"cargo", "metadata", "--no-deps", "--offline", "--format-version", "1"},
                                     .cwd = files.root(),
                                     .timeout_s = 60});
  if (metadata.code != 0) {
    return {.problem = fmt::format("`cargo metadata` exited {}: {}", metadata.code, Cut(Trim(metadata.err), 120))};
  }
  try {
    CargoWorkspace workspace;
    const json described = json::parse(metadata.out);
    for (const json& package : described.at("packages")) {
      Package(package, files).AddTo(workspace);
    }
    return workspace;
  } catch (const json::exception&) {
    return {.problem = "`cargo metadata` gave an answer of an unknown form"};
  }
}

}  // namespace assay
