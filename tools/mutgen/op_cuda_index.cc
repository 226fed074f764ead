// A thread's or a block's index, off by one or taken for the other.
#include "tools/mutgen/node.h"

namespace assay::mutgen {

void ChangeIndex(const Node& node) {
  std::string_view axis = node.Code(node.range);
  const bool thread = Consume(axis, "threadIdx.");
  if ((!thread && !Consume(axis, "blockIdx.")) || axis.size() != 1) return;
  node.Offer("index_off_by_one", fmt::format("({} + 1)", node.Text()));
  node.Offer("index_swap", fmt::format("{}.{}", thread ? "blockIdx" : "threadIdx", axis));
}

}  // namespace assay::mutgen
