// Typed records. A kind is a struct with a `kKind` and a `Fields()`; its writer, reader and JSON Schema all come from
// that declaration:
//
//   struct Copy {
//     static constexpr KindName kKind{"copy", 1, "One timed copy."};
//     std::int64_t bytes = 0;
//     FieldList Fields() { return {{"bytes", &bytes, "Bytes moved."}}; }
//   };
//
// Within a version, fields may only be added, and only as `kOptional`. No JSON library shows in this header.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace records {

// The spelling of an enumerator. The enum supplies `Names(E)`, in the order of its values.
template <class E>
  requires std::is_enum_v<E>
constexpr std::string_view Name(E value) {
  return Names(value)[static_cast<std::size_t>(value)];
}

// A field that holds one of a fixed set of words.
struct EnumRef {
  template <class E>
    requires std::is_enum_v<E>
  EnumRef(E* target)
      : index(static_cast<std::size_t>(*target)), set([target](std::size_t i) { *target = static_cast<E>(i); }) {
    for (const std::string_view name : Names(E{})) names.push_back(name);
  }
  std::vector<std::string_view> names;
  std::size_t index;
  std::function<void(std::size_t)> set;
};

// An optional field is always written, and keeps its default when a record lacks it.
enum Presence { kRequired, kOptional };

struct Field {
  const char* name;
  // A double that is not finite is written as null, and null is read as NaN.
  std::variant<bool*, std::int64_t*, double*, std::string*, std::vector<std::int64_t>*, std::vector<double>*,
               std::vector<std::string>*, EnumRef>
      value;
  const char* description;
  Presence presence = kRequired;
};
using FieldList = std::vector<Field>;

struct KindName {
  const char* name;
  int version;
  const char* description;
};

std::string WriteFields(const KindName& kind, const FieldList& fields);
void ReadFields(std::string_view line, const KindName& kind, const FieldList& fields);
std::string SchemaOfFields(const KindName& kind, const FieldList& fields);

// One line of JSON, without its newline. Bytes that are not UTF-8 become U+FFFD.
template <class R>
std::string Write(R record) {
  return WriteFields(R::kKind, record.Fields());
}

// Ignores unknown fields. Throws Refused for another kind, a newer version, or a missing or mistyped field.
template <class R>
R Read(std::string_view line) {
  R record;
  ReadFields(line, R::kKind, record.Fields());
  return record;
}

// A kind with its C++ type erased, for lists of kinds.
struct Kind {
  KindName name;
  std::string (*schema)();               // JSON Schema, draft 7, on one line.
  void (*check)(std::string_view line);  // Throws as Read does.
};

template <class... R>
std::vector<Kind> KindsOf() {
  return {Kind{R::kKind, [] { return SchemaOfFields(R::kKind, R().Fields()); },
               [](std::string_view line) { Read<R>(line); }}...};
}

// The `kind` of any record. Throws Refused unless the line is a flat JSON object with a kind and an integer version.
std::string KindOfLine(std::string_view line);

// A record of any kind with a text field set, and on one line.
std::string WithField(std::string_view line, const std::string& name, const std::string& value);

// The scalar fields of a record of any kind as "name=value" pairs, apart from `kind` and `version`.
std::vector<std::string> ScalarFields(std::string_view line);

}  // namespace records
