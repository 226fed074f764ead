#include "tools/assay/config/values.h"

#include <algorithm>

namespace assay {

Command ReadCommand(const TomlValue& value) {
  if (!value.is_list()) {
    return {value.String(), {}};
  }
  return {"", value.StringList()};
}

double ReadSeconds(const TomlValue& value) {
  const double seconds = value.Number();
  if (!(seconds > 0 && seconds <= 1e7)) {
    value.Refuse(fmt::format("`{}` is in seconds, above 0 and at most 1e7", value.key()));
  }
  return seconds;
}

std::int64_t ReadSize(const TomlValue& value) {
  const std::optional<std::int64_t> size = value.is_string() ? ParseSize(value.String()) : std::nullopt;
  if (!size) {
    value.Refuse(fmt::format("`{}` takes a size with its unit, such as \"20GiB\"", value.key()));
  }
  return *size;
}

// A pattern that git would take and never match is a slip, and a silent one could leave an input out.
Strings ReadGlobs(const TomlValue& value) {
  Strings patterns;
  for (const TomlValue& item : value.Items()) {
    std::string pattern = item.String();
    if (const std::size_t start = pattern.starts_with('!') ? 1 : 0; pattern.compare(start, 2, "./") == 0) {
      pattern.erase(start, 1);
    }
    if (Trim(pattern, " !/").empty() || Contains("/" + pattern + "/", "/../")) {
      item.Refuse(fmt::format("'{}' in `{}` names nothing inside the repository", pattern, value.key()));
    }
    patterns.push_back(pattern);
  }
  return patterns;
}

bool IsNameCharacter(char c) { return IsWordCharacter(c) || c == '-' || c == '.' || c == '+'; }

bool IsName(std::string_view name) {
  return !name.empty() && name.size() <= 100 && IsWordCharacter(name.front()) &&
         std::ranges::all_of(name, IsNameCharacter);
}

void CheckName(const TomlValue& place, const std::string& name, std::string_view what) {
  if (!IsName(name)) {
    place.Refuse(fmt::format("the {} name '{}' must be up to 100 letters, digits and _-.+, and not start with -.+",
                             what, Cut(name, 100)));
  }
}

bool IsNameGlob(std::string_view text) { return text.find_first_of("*?[") != std::string_view::npos; }

}  // namespace assay
