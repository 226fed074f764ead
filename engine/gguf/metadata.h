// The key-value part of a GGUF header.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace engine::gguf {

// In the order of the format's own numbers.
enum class ValueType : std::uint32_t {
  kU8,
  kI8,
  kU16,
  kI16,
  kU32,
  kI32,
  kF32,
  kBool,
  kString,
  kArray,
  kU64,
  kI64,
  kF64
};

// The size of a number or a boolean; 0 for a string or an array. Refuses a type that the format does not have.
std::uint64_t FixedSize(ValueType type);

// A value stays in its file encoding until it is asked for, so a header costs its own size in memory and no more.
// Only the reader and the builders below make one, and both make it well formed.
struct Value {
  ValueType type;
  std::string encoded;

  static Value Integer(std::int64_t number, ValueType type = ValueType::kU32);
  static Value Real(float number);
  static Value Flag(bool flag);
  static Value Text(std::string_view text);
  static Value Array(ValueType element, const std::vector<Value>& elements);

  // For people: a number, a quoted and shortened string, or an array's type and length.
  std::string Summary() const;
  bool operator==(const Value&) const = default;
};

// Each getter gives nothing for an absent key, and refuses a value of another kind, naming the key. Integers may have
// any width. Views point into the metadata.
struct Metadata {
  std::map<std::string, Value, std::less<>> values;

  std::optional<std::int64_t> Integer(std::string_view key) const;
  std::optional<std::uint64_t> Count(std::string_view key) const;  // An integer that may not be negative.
  std::optional<double> Real(std::string_view key) const;
  std::optional<bool> Flag(std::string_view key) const;
  std::optional<std::string_view> Text(std::string_view key) const;
  std::optional<std::vector<std::int64_t>> Integers(std::string_view key) const;  // A lone integer is a list of one.
  std::optional<std::vector<double>> Reals(std::string_view key) const;
  std::optional<std::vector<std::string_view>> Texts(std::string_view key) const;
};

[[noreturn]] void RefuseMissingKey(std::string_view key);

// The value of a key that must be there: Need(metadata, &Metadata::Count, "key").
template <class T>
T Need(const Metadata& metadata, std::optional<T> (Metadata::*getter)(std::string_view) const, std::string_view key) {
  std::optional<T> value = (metadata.*getter)(key);
  if (!value) RefuseMissingKey(key);
  return *std::move(value);
}

}  // namespace engine::gguf
