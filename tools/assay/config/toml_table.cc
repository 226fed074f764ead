#include "tools/assay/config/toml_table.h"

#include <toml++/toml.h>

#include <algorithm>

namespace assay {
namespace {

const toml::node& Node(const void* node) { return *static_cast<const toml::node*>(node); }

// toml++ counts lines and characters from 1, and after the BOM.
std::size_t Offset(std::string_view text, const toml::source_position& position) {
  std::size_t at = text.size() - WithoutBom(text).size();
  for (toml::source_index line = 1; line < position.line && at < text.size(); ++line) {
    at = std::min(text.find('\n', at), text.size() - 1) + 1;
  }
  for (toml::source_index column = 1; column < position.column && at < text.size(); ++column) {
    do {
      ++at;
    } while (at < text.size() && (text[at] & 0xC0) == 0x80);
  }
  return at;
}

}  // namespace

struct TomlValue::Document {
  std::string file, text;
  toml::table table;
};

struct TomlValue::Content {
  toml::node_type type;
  std::string text;
  std::vector<TomlValue> children;
};

TomlValue TomlValue::Parse(std::string_view text, const std::string& file) {
  int number = 0;
  for (const std::string_view line : Split(text, '\n')) {
    ++number;
    if (line.size() > 16 * 1024) {
      throw Refused(fmt::format("{}:{}: a line may have at most 16 KiB", file, number));
    }
  }
  TomlValue value;
  try {
    value.document_ = std::make_shared<Document>(Document{file, std::string(text), toml::parse(text)});
  } catch (const toml::parse_error& error) {
    throw Refused(fmt::format("{}:{}: {}", file, error.source().begin.line, Printable(error.description())));
  }
  value.node_ = static_cast<const toml::node*>(&value.document_->table);
  return value;
}

TomlValue TomlValue::Child(const void* node, std::string key) const {
  TomlValue child = *this;
  child.node_ = node;
  child.key_ = std::move(key);
  return child;
}

TomlValue TomlValue::WithKey(std::string key) const {
  TomlValue renamed = *this;
  renamed.key_ = std::move(key);
  return renamed;
}

TomlValue TomlValue::With(Content content) const {
  TomlValue remade = *this;
  remade.content_ = std::make_shared<Content>(std::move(content));
  return remade;
}

TomlValue TomlValue::WithText(std::string text) const { return With({toml::node_type::string, std::move(text), {}}); }

TomlValue TomlValue::WithItems(std::vector<TomlValue> items) const {
  for (TomlValue& item : items) {
    item.key_ = key_;
  }
  return With({toml::node_type::array, "", std::move(items)});
}

TomlValue TomlValue::WithMembers(std::vector<TomlValue> members) const {
  return With({toml::node_type::table, "", std::move(members)});
}

int TomlValue::line() const { return std::max(1, static_cast<int>(Node(node_).source().begin.line)); }

std::optional<TomlValue::Place> TomlValue::PlaceOf(const TomlValue& member, std::string_view text) const {
  const toml::node& node = Node(member.node_);
  if (node.is_table() && !node.as_table()->is_inline()) {
    return std::nullopt;
  }
  const toml::key& written = Node(node_).as_table()->find(member.key_)->first;
  return Place{Offset(text, written.source().begin), Offset(text, node.source().begin),
               Offset(text, node.source().end)};
}

void TomlValue::Refuse(std::string_view message) const {
  throw Refused(fmt::format("{}:{}: {}", document_->file, line(), Printable(message)));
}

void TomlValue::Check(const std::function<void()>& step) const {
  try {
    step();
  } catch (const Refused& error) {
    Refuse(error.what());
  }
}

bool TomlValue::is_string() const {
  return content_ ? content_->type == toml::node_type::string : Node(node_).is_string();
}
bool TomlValue::is_table() const {
  return content_ ? content_->type == toml::node_type::table : Node(node_).is_table();
}
bool TomlValue::is_list() const { return content_ ? content_->type == toml::node_type::array : Node(node_).is_array(); }
bool TomlValue::is_number() const { return !content_ && Node(node_).is_number(); }
bool TomlValue::is_bool() const { return !content_ && Node(node_).is_boolean(); }

std::string TomlValue::String() const {
  if (!is_string()) {
    Refuse(fmt::format("`{}` takes text in quotes", key_));
  }
  const std::string& text = content_ ? content_->text : Node(node_).as_string()->get();
  if (text.find('\0') != std::string::npos) {
    Refuse(fmt::format("`{}` holds a NUL character", key_));
  }
  return text;
}

bool TomlValue::Bool() const {
  if (!is_bool()) {
    Refuse(fmt::format("`{}` takes true or false, without quotes", key_));
  }
  return Node(node_).as_boolean()->get();
}

std::int64_t TomlValue::Integer(std::int64_t least, std::int64_t most) const {
  const auto* integer = is_number() ? Node(node_).as_integer() : nullptr;
  if (integer == nullptr || integer->get() < least || integer->get() > most) {
    Refuse(fmt::format("`{}` takes a whole number from {} to {}, without quotes", key_, least, most));
  }
  return integer->get();
}

double TomlValue::Number() const {
  if (!is_number()) {
    Refuse(fmt::format("`{}` takes a number, without quotes or a unit", key_));
  }
  if (const auto* integer = Node(node_).as_integer()) {
    return static_cast<double>(integer->get());
  }
  return Node(node_).as_floating_point()->get();
}

std::vector<TomlValue> TomlValue::Items() const {
  if (!is_list()) {
    return {*this};
  }
  if (content_) {
    return content_->children;
  }
  std::vector<TomlValue> items;
  for (const toml::node& item : *Node(node_).as_array()) {
    items.push_back(Child(&item, key_));
  }
  return items;
}

Strings TomlValue::StringList() const {
  Strings list;
  for (const TomlValue& item : Items()) {
    list.push_back(item.String());
  }
  return list;
}

std::vector<TomlValue> TomlValue::Members() const {
  if (!is_table()) {
    Refuse(fmt::format("`{}` must be a table", key_));
  }
  if (content_) {
    return content_->children;
  }
  std::vector<TomlValue> members;
  for (const auto& [key, node] : *Node(node_).as_table()) {
    members.push_back(Child(&node, std::string(key.str())));
  }
  std::ranges::stable_sort(members, {}, [](const TomlValue& member) {
    return std::pair(member.line(), Node(member.node_).source().begin.column);
  });
  return members;
}

std::optional<TomlValue> TomlValue::Find(std::string_view key) const {
  if (is_table() && !content_) {
    const toml::node* node = Node(node_).as_table()->get(key);
    return node == nullptr ? std::nullopt : std::optional(Child(node, std::string(key)));
  }
  const std::vector<TomlValue> members = Members();
  const auto found = std::ranges::find(members, key, &TomlValue::key);
  return found == members.end() ? std::nullopt : std::optional(*found);
}

std::vector<TomlValue> TomlValue::ItemsOf(std::string_view key) const {
  const std::optional<TomlValue> member = Find(key);
  return member ? member->Items() : std::vector<TomlValue>();
}

TomlValue TomlValue::TableOf(std::string_view key) const { return Find(key).value_or(WithMembers({})); }

std::string TomlValue::AsText() const {
  if (is_bool()) {
    return Canonical();
  }
  if (!is_number()) {
    return String();
  }
  if (const auto* integer = Node(node_).as_integer()) {
    return std::to_string(integer->get());
  }
  const toml::source_region& region = Node(node_).source();
  const std::size_t begin = Offset(document_->text, region.begin);
  return document_->text.substr(begin, Offset(document_->text, region.end) - begin);
}

void TomlValue::Dispatch(const Handlers& handlers) const {
  for (const TomlValue& member : Members()) {
    if (const auto handler = handlers.find(member.key()); handler != handlers.end()) {
      handler->second(member);
      continue;
    }
    Strings valid;
    for (const auto& handler : handlers) {
      valid.push_back(handler.first);
    }
    member.Refuse(Unknown("key", member.key(), valid));
  }
}

std::string TomlValue::Canonical() const {
  const auto quoted = [](const std::string& text) { return fmt::format("{}:{}", text.size(), text); };
  Strings parts;
  if (is_table()) {
    for (const TomlValue& member : Members()) {
      parts.push_back(quoted(member.key()) + "=" + member.Canonical());
    }
    std::ranges::sort(parts);
    return "{" + Join(parts, ",") + "}";
  }
  if (is_list()) {
    for (const TomlValue& item : Items()) {
      parts.push_back(item.Canonical());
    }
    return "[" + Join(parts, ",") + "]";
  }
  if (is_number()) {
    return fmt::format("{:.17g}", Number());
  }
  return is_string() ? quoted(String()) : Bool() ? "true" : "false";
}

}  // namespace assay
