#include "tools/assay/evidence/measurement.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace assay {
namespace {

using Json = nlohmann::ordered_json;
using Shorten = std::function<std::string(std::string_view)>;

constexpr std::size_t kMostFields = 60, kMostTexts = 3;

Json Parse(std::string_view record) {
  records::KindOfLine(record);  // Refuses what is not a flat record.
  return Json::parse(record);
}

bool IsIdentity(const std::string& name) { return name == "kind" || name == "version"; }

bool HoldsText(const Json& list) {
  return std::any_of(list.begin(), list.end(), [](const Json& item) { return item.is_string(); });
}

Json ShortScalar(const Json& value, const Shorten& shorten) {
  return value.is_string() ? Json(shorten(value.get<std::string>())) : value;
}

Json ShortValue(const Json& value, const Shorten& shorten) {
  if (!value.is_array() || !HoldsText(value)) {
    return ShortScalar(value, shorten);
  }
  Json kept = Json::array();
  for (std::size_t i = 0; i < std::min(value.size(), kMostTexts); ++i) {
    kept.push_back(ShortScalar(value[i], shorten));
  }
  if (value.size() > kMostTexts) {
    kept.push_back("...");
  }
  return kept;
}

std::string ScalarText(const Json& value) {
  if (value.is_number_float()) {
    return fmt::format("{:.5g}", value.get<double>());
  }
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string ValueText(const Json& value) {
  if (!value.is_array()) {
    return ScalarText(value);
  }
  if (!HoldsText(value)) {
    return "[" + Count(std::ssize(value), "value") + "]";
  }
  Strings items;
  std::transform(value.begin(), value.end(), std::back_inserter(items), ScalarText);
  return "[" + Join(items) + "]";
}

}  // namespace

std::string ShortMeasurement(std::string_view record, const Shorten& shorten) {
  const Json whole = Parse(record);
  Json kept = {{"kind", whole["kind"]}, {"version", whole["version"]}};
  for (const auto& [name, value] : whole.items()) {
    if (!IsIdentity(name) && kept.size() < kMostFields) {
      kept[shorten(name)] = ShortValue(value, shorten);
    }
  }
  return kept.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string MeasurementText(std::string_view record) {
  const Json json = Parse(record);
  Strings fields;
  for (const auto& [name, value] : json.items()) {
    if (!IsIdentity(name)) {
      fields.push_back(name + "=" + ValueText(value));
    }
  }
  return Join(fields);
}

}  // namespace assay
