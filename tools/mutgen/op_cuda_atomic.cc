// An atomic update, made a plain read and write.
#include "tools/mutgen/node.h"

namespace assay::mutgen {

void MakeAtomicPlain(const Node& node) {
  static const std::map<std::string, std::string> kUpdates = {
      {"atomicAdd", "old + v"},           {"atomicSub", "old - v"},
      {"atomicAnd", "old & v"},           {"atomicOr", "old | v"},
      {"atomicXor", "old ^ v"},           {"atomicExch", "v"},
      {"atomicMax", "old < v ? v : old"}, {"atomicMin", "v < old ? v : old"},
      {"atomicCAS", "old == v ? w : old"}};
  const std::string callee = node.Callee();
  const auto update = kUpdates.find(callee.substr(0, callee.find('_')));  // atomicAdd_block, atomicAdd_system
  if (update == kUpdates.end()) return;
  const std::size_t open = node.range.begin + node.Code(node.range).find('(');
  node.Offer(
      "plain_atomic",
      node.With({node.range.begin, open}, fmt::format("[](auto* p, auto v{}) {{ auto old = *p; *p = {}; return old; }}",
                                                      update->first == "atomicCAS" ? ", auto w" : "", update->second)),
      node.role == Role::kStatement ? Form::kStatement : Form::kValue);
}

}  // namespace assay::mutgen
