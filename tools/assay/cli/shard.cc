#include "tools/assay/cli/shard.h"

namespace assay {

void Shard::Declare(Options& options) {
  options.Optional("--shard", "K/N", text_, "Only the Kth of N parts, counting from 1");
}

std::pair<std::size_t, std::size_t> Shard::Parse() const {
  if (!text_) return {1, 1};
  std::string_view rest = *text_;
  const std::optional<std::int64_t> k = ConsumeNumber(rest),
                                    n = Consume(rest, "/") ? ConsumeNumber(rest) : std::nullopt;
  if (!k || !n || !rest.empty() || *k < 1 || *k > *n) throw Refused("--shard takes K/N, with K from 1 to N");
  return {*k, *n};
}

NameSet Shard::Choose(Of, const Strings& names, const Workspace&, const Snapshot&, Console&) const {
  const auto [k, n] = Parse();
  NameSet mine;
  for (std::size_t i = k - 1; i < names.size(); i += n) mine.insert(names[i]);
  return mine;
}

}  // namespace assay
