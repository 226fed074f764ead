// JSON input. This header is slow to compile, so only the units that read JSON include it.
#pragma once

#include <nlohmann/json.hpp>

#include "engine/error.h"
#include "engine/text.h"

namespace engine {

using Json = nlohmann::json;

inline constexpr int kMaxJsonDepth = 64;

// The parser has no such limit, and would take gigabytes for a file of opening brackets.
inline void RefuseDeepNesting(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    in_string ^= text[i] == '"';
    if (!in_string) depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
    if (depth > kMaxJsonDepth)
      Refuse(Fault::kOverLimit, "the JSON is nested over the limit of {} levels", kMaxJsonDepth);
  }
}

// Parses `text` and returns what `read` makes of it. Bad syntax, or a member that `read` finds missing or mistyped, is
// refused as "not `what`".
auto ReadJson(std::string_view text, const char* what, const auto& read) {
  RefuseDeepNesting(text);
  try {
    return read(Json::parse(WithoutBom(text)));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    Refuse(Fault::kMalformed, "not {}: {}", what, Printable(message.substr(message.find("] ") + 2, 300)));
  }
}

}  // namespace engine
