#include "engine/gguf/metadata.h"

#include "engine/bytes.h"
#include "engine/error.h"
#include "engine/text.h"

namespace engine::gguf {
namespace {

struct ValueTraits {
  const char* name;
  std::uint64_t size;
};
constexpr ValueTraits kValueTraits[] = {{"u8", 1},  {"i8", 1},  {"u16", 2},  {"i16", 2},    {"u32", 4},
                                        {"i32", 4}, {"f32", 4}, {"bool", 1}, {"string", 0}, {"array", 0},
                                        {"u64", 8}, {"i64", 8}, {"f64", 8}};

constexpr std::size_t kLengthBytes = 8;                    // Before a string's text.
constexpr std::size_t kArrayHeadBytes = 4 + kLengthBytes;  // The element type and the count.
constexpr std::size_t kSummaryBytes = 60;

const char* Name(ValueType type) { return kValueTraits[static_cast<std::size_t>(type)].name; }

// One encoded value or array element. Each reader gives nothing when the item is of another kind.
struct Item {
  ValueType type;
  const char* at;
};

std::optional<std::int64_t> ReadInteger(Item item) {
  switch (item.type) {
    case ValueType::kU8:
      return Load<std::uint8_t>(item.at);
    case ValueType::kI8:
      return Load<std::int8_t>(item.at);
    case ValueType::kU16:
      return Load<std::uint16_t>(item.at);
    case ValueType::kI16:
      return Load<std::int16_t>(item.at);
    case ValueType::kU32:
      return Load<std::uint32_t>(item.at);
    case ValueType::kI32:
      return Load<std::int32_t>(item.at);
    case ValueType::kI64:
      return Load<std::int64_t>(item.at);
    case ValueType::kU64:
      if (Load<std::int64_t>(item.at) < 0) return std::nullopt;
      return Load<std::int64_t>(item.at);
    default:
      return std::nullopt;
  }
}

std::optional<std::uint64_t> ReadCount(Item item) {
  if (item.type == ValueType::kU64) return Load<std::uint64_t>(item.at);
  const std::optional<std::int64_t> integer = ReadInteger(item);
  if (!integer || *integer < 0) return std::nullopt;
  return *integer;
}

std::optional<double> ReadReal(Item item) {
  if (item.type == ValueType::kF32) return Load<float>(item.at);
  if (item.type == ValueType::kF64) return Load<double>(item.at);
  return ReadInteger(item);
}

std::optional<bool> ReadFlag(Item item) {
  if (item.type != ValueType::kBool) return std::nullopt;
  return *item.at != 0;
}

std::optional<std::string_view> ReadText(Item item) {
  if (item.type != ValueType::kString) return std::nullopt;
  return std::string_view(item.at + kLengthBytes, Load<std::uint64_t>(item.at));
}

template <class T>
T ReadAs(std::optional<T> (*read)(Item), Item item, const auto& entry, const char* wanted) {
  const std::optional<T> value = read(item);
  if (!value) Refuse(Fault::kMalformed, "key {} holds {}, not {}", entry.first, entry.second.Summary(), wanted);
  return *value;
}

template <class T>
std::optional<T> GetOne(const Metadata& metadata, std::string_view key, std::optional<T> (*read)(Item),
                        const char* wanted) {
  const auto entry = metadata.values.find(key);
  if (entry == metadata.values.end()) return std::nullopt;
  return ReadAs(read, {entry->second.type, entry->second.encoded.data()}, *entry, wanted);
}

template <class T>
std::optional<std::vector<T>> GetList(const Metadata& metadata, std::string_view key, std::optional<T> (*read)(Item),
                                      const char* wanted) {
  const auto entry = metadata.values.find(key);
  if (entry == metadata.values.end()) return std::nullopt;
  Item item{entry->second.type, entry->second.encoded.data()};
  std::uint64_t count = 1;
  if (item.type == ValueType::kArray) {
    count = Load<std::uint64_t>(item.at + sizeof(ValueType));
    item = {Load<ValueType>(item.at), item.at + kArrayHeadBytes};
  }
  std::vector<T> list;
  for (std::uint64_t i = 0; i < count; ++i) {
    list.push_back(ReadAs(read, item, *entry, wanted));
    item.at += item.type == ValueType::kString ? kLengthBytes + Load<std::uint64_t>(item.at) : FixedSize(item.type);
  }
  return list;
}

}  // namespace

std::uint64_t FixedSize(ValueType type) {
  const auto index = static_cast<std::uint32_t>(type);
  if (index >= std::size(kValueTraits)) Refuse(Fault::kMalformed, "unknown value type {}", index);
  return kValueTraits[index].size;
}

Value Value::Integer(std::int64_t number, ValueType type) {
  Value value{type};
  Append(value.encoded, number);
  value.encoded.resize(FixedSize(type));
  return value;
}

Value Value::Real(float number) {
  Value value{ValueType::kF32};
  Append(value.encoded, number);
  return value;
}

Value Value::Flag(bool flag) { return Integer(flag ? 1 : 0, ValueType::kBool); }

Value Value::Text(std::string_view text) {
  Value value{ValueType::kString};
  Append<std::uint64_t>(value.encoded, text.size());
  value.encoded += text;
  return value;
}

Value Value::Array(ValueType element, const std::vector<Value>& elements) {
  Value value{ValueType::kArray};
  Append(value.encoded, element);
  Append<std::uint64_t>(value.encoded, elements.size());
  for (const Value& each : elements) {
    if (each.type != element) Refuse(Fault::kMalformed, "a {} in an array of {}", Name(each.type), Name(element));
    value.encoded += each.encoded;
  }
  return value;
}

std::string Value::Summary() const {
  const Item item{type, encoded.data()};
  if (const auto count = ReadCount(item)) return std::to_string(*count);
  if (const auto real = ReadReal(item)) return fmt::format("{:.9g}", *real);
  if (const auto flag = ReadFlag(item)) return *flag ? "true" : "false";
  if (const auto text = ReadText(item)) {
    return fmt::format("\"{}\"{}", Printable(text->substr(0, kSummaryBytes)),
                       text->size() > kSummaryBytes ? "..." : "");
  }
  return fmt::format("{}[{}]", Name(Load<ValueType>(item.at)), Load<std::uint64_t>(item.at + sizeof(ValueType)));
}

std::optional<std::int64_t> Metadata::Integer(std::string_view key) const {
  return GetOne(*this, key, ReadInteger, "an integer");
}

std::optional<std::uint64_t> Metadata::Count(std::string_view key) const {
  return GetOne(*this, key, ReadCount, "a count");
}

std::optional<double> Metadata::Real(std::string_view key) const { return GetOne(*this, key, ReadReal, "a number"); }

std::optional<bool> Metadata::Flag(std::string_view key) const { return GetOne(*this, key, ReadFlag, "a boolean"); }

std::optional<std::string_view> Metadata::Text(std::string_view key) const {
  return GetOne(*this, key, ReadText, "a string");
}

std::optional<std::vector<std::int64_t>> Metadata::Integers(std::string_view key) const {
  return GetList(*this, key, ReadInteger, "integers");
}

std::optional<std::vector<double>> Metadata::Reals(std::string_view key) const {
  return GetList(*this, key, ReadReal, "numbers");
}

std::optional<std::vector<std::string_view>> Metadata::Texts(std::string_view key) const {
  return GetList(*this, key, ReadText, "strings");
}

void RefuseMissingKey(std::string_view key) { Refuse(Fault::kMissing, "missing key {}", key); }

}  // namespace engine::gguf
