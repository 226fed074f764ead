// The form of assay's private lists of paths: fields that each end in a zero byte. A path may hold any other byte,
// which rules out JSON.
#pragma once

#include <charconv>
#include <concepts>

#include "tools/assay/base/text.h"

namespace assay {

class FieldWriter {
 public:
  template <class... Fields>
  void Add(const Fields&... fields) {
    (AddOne(fields), ...);
  }
  // Its length, and then its texts.
  void AddList(const auto& texts) {
    Add(texts.size());
    for (const std::string& text : texts) {
      Add(text);
    }
  }
  const std::string& text() const { return text_; }

 private:
  void AddOne(std::string_view field) { text_.append(field).push_back('\0'); }
  void AddOne(std::integral auto number) { AddOne(std::to_string(number)); }
  template <class Enum>
    requires std::is_enum_v<Enum>
  void AddOne(Enum value) {
    AddOne(static_cast<int>(value));
  }

  std::string text_;
};

// Throws Refused when the text is cut short or has no number where one is due.
class FieldReader {
 public:
  explicit FieldReader(std::string_view text) : rest_(text) {}

  template <class... Fields>
  void Read(Fields&... fields) {
    (ReadOne(fields), ...);
  }
  template <class Field>
  Field Next() {
    Field field{};
    ReadOne(field);
    return field;
  }
  template <class List>
  List NextList() {
    List texts;
    for (std::size_t left = Length(); left > 0; --left) {
      texts.insert(texts.end(), Next<std::string>());
    }
    return texts;
  }
  std::string_view rest() const { return rest_; }
  // The length of a list, which cannot have more items than there are bytes left.
  std::size_t Length() { return Below(rest_.size()); }
  std::size_t Below(std::size_t limit) {
    const auto number = Next<std::size_t>();
    if (number >= limit) {
      throw Refused("a number is out of range");
    }
    return number;
  }

 private:
  void ReadOne(std::string_view& field) {
    const std::size_t end = rest_.find('\0');
    if (end == std::string_view::npos) {
      throw Refused("it is cut short");
    }
    field = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
  }
  void ReadOne(std::string& field) { field = Next<std::string_view>(); }
  void ReadOne(bool& flag) { flag = Next<int>() != 0; }
  void ReadOne(std::integral auto& number) {
    const auto field = Next<std::string_view>();
    if (std::from_chars(field.begin(), field.end(), number).ec != std::errc()) {
      throw Refused("a number is missing");
    }
  }
  template <class Enum>
    requires std::is_enum_v<Enum>
  void ReadOne(Enum& value) {
    value = static_cast<Enum>(Next<int>());
  }

  std::string_view rest_;
};

}  // namespace assay
