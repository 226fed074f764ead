#include "records/record.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>

#include "records/verdict.h"

namespace records {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMaxFields = 1000;

std::string Dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

void RequireKindAndVersion(const Json& json) {
  if (!json.is_object()) {
    throw Refused("not a JSON object on one line");
  }
  if (!json.contains("kind") || !json["kind"].is_string()) {
    throw Refused("the record has no `kind`");
  }
  if (!json.contains("version") || !json["version"].is_number_integer() || json["version"] < 1) {
    throw Refused("the record has no positive integer `version`");
  }
}

Json ParseRecord(std::string_view line) {
  std::size_t fields = 0;
  const auto keep_flat = [&fields](int depth, Json::parse_event_t event, const Json&) {
    if ((event == Json::parse_event_t::object_start && depth > 0) ||
        (event == Json::parse_event_t::array_start && depth > 1)) {
      throw Refused("a record is flat: a field holds a value or a list of values");
    }
    if (event == Json::parse_event_t::key && ++fields > kMaxFields) {
      throw Refused(fmt::format("a record has at most {} fields", kMaxFields));
    }
    return true;
  };
  Json json = Json::parse(line, keep_flat, /*allow_exceptions=*/false);
  RequireKindAndVersion(json);
  return json;
}

// For each type of field: its schema, its JSON, and how it is read. Take() says whether the JSON had that type.
Json TypeOf(const bool*) { return {{"type", "boolean"}}; }
Json TypeOf(const std::int64_t*) { return {{"type", "integer"}}; }
Json TypeOf(const double*) { return {{"type", Json::array({"number", "null"})}}; }
Json TypeOf(const std::string*) { return {{"type", "string"}}; }
Json TypeOf(const EnumRef& ref) { return {{"enum", ref.names}}; }
template <class T>
Json TypeOf(const std::vector<T>*) {
  return {{"type", "array"}, {"items", TypeOf(static_cast<const T*>(nullptr))}};
}

Json ValueOf(const EnumRef& ref) { return ref.names.at(ref.index); }
template <class T>
Json ValueOf(const T* value) {
  return *value;
}

template <class T>
bool TakeIf(bool fits, const Json& json, T* out) {
  if (fits) *out = json.get<T>();
  return fits;
}
bool Take(const Json& json, bool* out) { return TakeIf(json.is_boolean(), json, out); }
bool Take(const Json& json, std::string* out) { return TakeIf(json.is_string(), json, out); }
bool Take(const Json& json, std::int64_t* out) {
  const bool too_large = json.is_number_unsigned() && json.get<std::uint64_t>() > std::uint64_t{INT64_MAX};
  return TakeIf(json.is_number_integer() && !too_large, json, out);
}
bool Take(const Json& json, double* out) {
  *out = std::numeric_limits<double>::quiet_NaN();
  return json.is_null() || TakeIf(json.is_number(), json, out);
}
bool Take(const Json& json, const EnumRef& ref) {
  if (!json.is_string()) return false;
  const auto found = std::ranges::find(ref.names, json.get<std::string>());
  if (found == ref.names.end()) return false;
  ref.set(static_cast<std::size_t>(found - ref.names.begin()));
  return true;
}
template <class T>
bool Take(const Json& json, std::vector<T>* out) {
  out->clear();
  return json.is_array() &&
         std::all_of(json.begin(), json.end(), [out](const Json& item) { return Take(item, &out->emplace_back()); });
}

Json TypeOf(const Field& field) {
  return std::visit([](const auto& ref) { return TypeOf(ref); }, field.value);
}

}  // namespace

std::string WriteFields(const KindName& kind, const FieldList& fields) {
  Json json = {{"kind", kind.name}, {"version", kind.version}};
  for (const Field& field : fields) {
    json[field.name] = std::visit([](const auto& ref) { return ValueOf(ref); }, field.value);
  }
  return Dump(json);
}

void ReadFields(std::string_view line, const KindName& kind, const FieldList& fields) {
  const Json json = ParseRecord(line);
  if (json["kind"] != kind.name)
    throw Refused(fmt::format("expected a {} record, not {}", kind.name, Dump(json["kind"])));
  if (json["version"] > kind.version) {
    throw Refused(fmt::format("{} version {} is newer than this program reads (version {}); upgrade assay", kind.name,
                              Dump(json["version"]), kind.version));
  }
  for (const Field& field : fields) {
    const auto found = json.find(field.name);
    if (found == json.end()) {
      if (field.presence == kOptional) continue;
      throw Refused(fmt::format("the {} record has no `{}`", kind.name, field.name));
    }
    if (!std::visit([&](const auto& ref) { return Take(*found, ref); }, field.value)) {
      throw Refused(fmt::format("`{}` of the {} record must be {}", field.name, kind.name, Dump(TypeOf(field))));
    }
  }
}

std::string SchemaOfFields(const KindName& kind, const FieldList& fields) {
  Json properties = {{"kind", {{"const", kind.name}}},
                     {"version", {{"type", "integer"}, {"minimum", 1}, {"maximum", kind.version}}}};
  Json required = Json::array({"kind", "version"});
  for (const Field& field : fields) {
    properties[field.name] = TypeOf(field);
    properties[field.name]["description"] = field.description;
    if (field.presence == kRequired) required.push_back(field.name);
  }
  return Dump({{"$schema", "http://json-schema.org/draft-07/schema#"},
               {"title", kind.name},
               {"description", kind.description},
               {"type", "object"},
               {"properties", properties},
               {"required", required}});
}

std::string KindOfLine(std::string_view line) { return ParseRecord(line)["kind"].get<std::string>(); }

std::string WithField(std::string_view line, const std::string& name, const std::string& value) {
  Json json = ParseRecord(line);
  json[name] = value;
  return Dump(json);
}

std::vector<std::string> ScalarFields(std::string_view line) {
  std::vector<std::string> pairs;
  const Json json = ParseRecord(line);
  for (const auto& [name, value] : json.items()) {
    if (value.is_array() || name == "kind" || name == "version") continue;
    if (value.is_number_float()) {
      pairs.push_back(fmt::format("{}={:.5g}", name, value.get<double>()));
    } else {
      pairs.push_back(name + "=" + (value.is_string() ? value.get<std::string>() : Dump(value)));
    }
  }
  return pairs;
}

}  // namespace records
