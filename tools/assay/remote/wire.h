// Values as bytes, for the two ends of a connection.
//
// A struct is described once, by a function `Carry(wire, value)` that hands its fields to `wire`. The same function
// then writes it and reads it. Texts may hold any byte.
#pragma once

#include <bit>
#include <concepts>
#include <map>

#include "tools/assay/base/files.h"

namespace assay {

template <class T>
concept WholeNumber = std::integral<T> || std::is_enum_v<T>;

class WireWriter {
 public:
  void operator()(const auto&... values) { (Put(values), ...); }
  std::string Take() { return std::move(bytes_); }

 private:
  // Seven bits to a byte, the lowest first.
  void PutNumber(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
      bytes_ += static_cast<char>(number | 0x80);
    }
    bytes_ += static_cast<char>(number);
  }
  void PutAll(const auto& items) {
    PutNumber(items.size());
    for (const auto& item : items) {
      Put(item);
    }
  }

  void Put(const std::string& text) {
    PutNumber(text.size());
    bytes_ += text;
  }
  void Put(const fs::path& path) { Put(path.native()); }
  void Put(double number) { PutNumber(std::bit_cast<std::uint64_t>(number)); }
  template <class T>
  void Put(const std::optional<T>& value) {
    PutNumber(value.has_value());
    if (value) {
      Put(*value);
    }
  }
  template <class First, class Second>
  void Put(const std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class T>
  void Put(const std::vector<T>& items) {
    PutAll(items);
  }
  template <class T>
  void Put(const std::map<std::string, T>& items) {
    PutAll(items);
  }
  template <class T>
  void Put(const T& value) {
    if constexpr (WholeNumber<T>) {
      PutNumber(static_cast<std::uint64_t>(value));
    } else {
      Carry(*this, const_cast<T&>(value));  // A writer changes nothing.
    }
  }

  std::string bytes_;
};

// Throws NotMeasured when the bytes end too soon.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}
  void operator()(auto&... values) { (Get(values), ...); }

 private:
  void Require(std::uint64_t bytes) const {
    if (bytes > rest_.size()) {
      throw NotMeasured("a message between the hosts is damaged");
    }
  }
  std::uint64_t GetNumber() {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift = (shift + 7) % 64) {
      Require(1);
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      number |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) {
        return number;
      }
    }
  }
  // Nothing has more items than there are bytes left.
  std::size_t GetLength() {
    const std::uint64_t length = GetNumber();
    Require(length);
    return length;
  }

  void Get(std::string& text) {
    const std::size_t length = GetLength();
    text = rest_.substr(0, length);
    rest_.remove_prefix(length);
  }
  void Get(fs::path& path) {
    std::string text;
    Get(text);
    path = text;
  }
  void Get(double& number) { number = std::bit_cast<double>(GetNumber()); }
  template <class T>
  void Get(std::optional<T>& value) {
    value.reset();
    if (GetNumber() != 0) {
      Get(value.emplace());
    }
  }
  template <class First, class Second>
  void Get(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class T>
  void Get(std::vector<T>& items) {
    items.clear();
    for (std::size_t left = GetLength(); left > 0; --left) {
      Get(items.emplace_back());
    }
  }
  template <class T>
  void Get(std::map<std::string, T>& items) {
    items.clear();
    for (std::size_t left = GetLength(); left > 0; --left) {
      std::pair<std::string, T> item;
      Get(item);
      items.insert(items.end(), std::move(item));
    }
  }
  template <class T>
  void Get(T& value) {
    if constexpr (WholeNumber<T>) {
      value = static_cast<T>(GetNumber());
    } else {
      Carry(*this, value);
    }
  }

  std::string_view rest_;
};

std::string ToWire(const auto& value) {
  WireWriter writer;
  writer(value);
  return writer.Take();
}

template <class T>
T FromWire(std::string_view bytes) {
  T value{};
  WireReader reader(bytes);
  reader(value);
  return value;
}

}  // namespace assay
