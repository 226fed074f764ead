#include "tools/assay/init/kinds.h"

#include <algorithm>

namespace assay {

void Proposal::Set(std::string_view key, std::string_view text) {
  more_lines.push_back(fmt::format("{} = {}", key, TomlString(text)));
}

void Proposal::Demote(Standing lower, std::string why) {
  standing = lower;
  why_not_in_force = std::move(why);
}

void Proposal::OfferForCuda(std::string_view option) {
  name += "_cuda";
  card = Card::kYes;
  Demote(Standing::kOffered, fmt::format("{} is off by default, so no gate above runs CUDA.", option));
}

std::string TomlString(std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  if (Contains(text, "\\") && !Contains(text, "'") && std::ranges::none_of(text, is_control)) {
    return fmt::format("'{}'", text);
  }
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      escaped += '\\';
    }
    escaped += is_control(c) ? fmt::format("\\u{:04X}", int{c}) : std::string(1, c);
  }
  return '"' + escaped + '"';
}

}  // namespace assay
