// JSON input. This header is slow to compile, so only the units that read JSON include it.
#pragma once

#include <nlohmann/json.hpp>

#include "engine/error.h"
#include "engine/text.h"

namespace engine {

using Json = nlohmann::json;

// Parses `text` and returns what `read` makes of it. Bad syntax, or a member that `read` finds missing or mistyped, is
// refused as "not `what`". The parser does not recurse, so nesting needs no limit.
auto ReadJson(std::string_view text, const char* what, const auto& read) {
  try {
    return read(Json::parse(WithoutBom(text)));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    Refuse(Fault::kMalformed, "not {}: {}", what, Printable(message.substr(message.find("] ") + 2, 300)));
  }
}

}  // namespace engine
