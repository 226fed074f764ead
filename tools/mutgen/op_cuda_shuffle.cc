// A shuffle over half as many lanes.
#include "tools/mutgen/node.h"

namespace assay::mutgen {

void NarrowShuffle(const Node& node) {
  const std::string callee = node.Callee();
  if (!callee.starts_with("__shfl") || !callee.ends_with("_sync")) return;
  const std::vector<Range> arguments = node.List(node.range.begin + node.Code(node.range).find('(') + 1, ")");
  if (arguments.size() == 3) node.Offer("shuffle_width", node.With({arguments[2].end, arguments[2].end}, ", 16"));
  if (arguments.size() == 4)
    node.Offer("shuffle_width", node.With(arguments[3], fmt::format("({}) / 2", node.Text(arguments[3]))));
}

}  // namespace assay::mutgen
