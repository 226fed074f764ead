#include "tools/assay/init/build_options.h"

#include <algorithm>
#include <cctype>

#include "tools/assay/init/project_files.h"

namespace assay {
namespace {

// JSON_BuildTests and json-build-tests both give json_build_tests.
std::string SnakeCase(std::string_view name) {
  std::string words;
  bool after_lower = false;
  for (const unsigned char c : name) {
    if (after_lower && std::isupper(c) != 0) {
      words += '_';
    }
    words += std::isalnum(c) != 0 ? static_cast<char>(std::tolower(c)) : '_';
    after_lower = std::islower(c) != 0;
  }
  return words;
}

bool HasWord(std::string_view name, std::string_view choices) {
  return Occurs(fmt::format("(^|_)({})(_|$)", choices), SnakeCase(name));
}

bool IsNegative(std::string_view name) { return HasWord(name, "no|not|disabled?|skip|without|exclude|only"); }

std::string Letters(std::string_view name) { return ReplaceAll(SnakeCase(name), "_", ""); }

}  // namespace

bool SwitchesTests(std::string_view name, std::string_view project) {
  constexpr const char* kSuites = "install|fuzz|fuzzy|slow|long|stress|perf|online|network|cuda|gpu|device|python|mpi";
  const std::string words = SnakeCase(name);
  const Strings before = FindAll("^(.*?)(?:^|_)(?:unit_?)?test(?:s|ing|_?suite)?(?:_enabled?)?$", words);
  if (before.empty() || IsNegative(name)) {
    return false;
  }
  const std::string prefix = FindAll("^(.*?)(?:(?:^|_)(?:build|enable|with|compile))*_$", before[0] + "_").at(0);
  if (Letters(prefix) == Letters(project)) {
    return true;
  }
  const bool has_verb = prefix != before[0];
  return !HasWord(prefix, kSuites) && (has_verb || !Contains(prefix, "_"));
}

bool SwitchesCardTests(std::string_view name) {
  return HasWord(name, "cuda|gpu|device") && HasWord(name, "tests?$|testing$") && !IsNegative(name) &&
         !HasWord(name, "multi");
}

bool SwitchesCuda(std::string_view name) {
  return HasWord(name, "(cuda|gpu)(_support|_backend|_enabled?)?$") && !IsNegative(name) &&
         !HasWord(name, "static|shared|system|multi|amd|intel");
}

std::string CudaOptionThatIsOff(const BuildOptions& options) {
  std::string shortest;
  for (const BuildOption& option : options) {
    if (!SwitchesCuda(option.name)) {
      continue;
    }
    if (!option.off()) {
      return "";
    }
    if (shortest.empty() || option.name.size() < shortest.size()) {
      shortest = option.name;
    }
  }
  return shortest;
}

Strings TestOptionsToTurnOn(const BuildOptions& options, std::string_view project, bool has_card) {
  Strings names;
  for (const BuildOption& option : options) {
    const bool is_needed = SwitchesTests(option.name, project) || (has_card && SwitchesCardTests(option.name));
    if (is_needed && !option.on()) {
      names.push_back(option.name);
    }
  }
  return names;
}

}  // namespace assay
