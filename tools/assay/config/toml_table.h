// Typed, located access to a TOML table. toml++ is compiled behind this header alone. A value can be remade with other
// content and keeps its line, so that a slip in an expanded config is refused where the user wrote it.
#pragma once

#include <map>
#include <memory>

#include "tools/assay/base/text.h"

namespace assay {

class TomlValue {
 public:
  // Refuses bad syntax, and a line of more than 16 KiB, which bounds the nesting.
  static TomlValue Parse(std::string_view text, const std::string& file);

  const std::string& key() const { return key_; }
  int line() const;

  // Where a member lies in `text`, which is what was parsed: the last part of its key, and its value. All are offsets
  // in bytes. A table has a place only if it is written in braces.
  struct Place {
    std::size_t key = 0, begin = 0, end = 0;
  };
  std::optional<Place> PlaceOf(const TomlValue& member, std::string_view text) const;

  // Throws Refused as "FILE:LINE: message".
  [[noreturn]] void Refuse(std::string_view message) const;

  // Runs `step`, and puts this value's place before the message of a refusal.
  void Check(const std::function<void()>& step) const;

  bool is_string() const;
  bool is_bool() const;
  bool is_table() const;
  bool is_list() const;
  bool is_number() const;

  // Each refuses a value of another type, by the name of its key.
  std::string String() const;
  bool Bool() const;
  std::int64_t Integer(std::int64_t least, std::int64_t most) const;
  double Number() const;
  std::vector<TomlValue> Items() const;  // A lone value counts as a list of one.
  Strings StringList() const;
  std::vector<TomlValue> Members() const;  // In the file's order.

  // Of a table's member. The last two are empty when it is absent.
  std::optional<TomlValue> Find(std::string_view key) const;
  std::vector<TomlValue> ItemsOf(std::string_view key) const;
  TomlValue TableOf(std::string_view key) const;

  // A string, a number or a boolean as text. A number with a point is spelled as in the file: 9.0, 3.10.
  std::string AsText() const;

  // The same place in the file, under another key or with other content.
  TomlValue WithKey(std::string key) const;
  TomlValue WithText(std::string text) const;
  TomlValue WithItems(std::vector<TomlValue> items) const;
  TomlValue WithMembers(std::vector<TomlValue> members) const;

  // Calls the handler of each member, and refuses a key that has none, with the nearest that has.
  using Handlers = std::map<std::string, std::function<void(const TomlValue&)>>;
  void Dispatch(const Handlers& handlers) const;

  // A text that is equal for equal values. Digests cover it, so its form is fixed.
  std::string Canonical() const;

 private:
  struct Document;
  struct Content;
  TomlValue Child(const void* node, std::string key) const;
  TomlValue With(Content content) const;

  std::shared_ptr<const Document> document_;
  const void* node_ = nullptr;
  std::string key_;
  std::shared_ptr<const Content> content_;  // If set, it stands in for that of the node.
};

}  // namespace assay
