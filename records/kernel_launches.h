// The kind that says which kernels a run launched.
#pragma once

#include "records/record.h"

namespace records {

struct KernelLaunches {
  static constexpr KindName kKind{"kernel_launches", 1, "How often one run of a gate launched one kernel."};
  std::string gate, kernel;
  std::int64_t launches = 0;
  bool own = false;
  std::vector<std::string> tests, symbols;
  std::string library;

  FieldList Fields() {
    return {{"gate", &gate, "The gate's name."},
            {"kernel", &kernel, "Its name with its namespaces. All instances of a template have one name."},
            {"launches", &launches, "A kernel of a graph counts each time that the graph is launched."},
            {"own", &own, "Whether the tree defines it."},
            {"tests", &tests, "For a kernel of the tree, the first 100 tests that launched it, if the runner tells."},
            {"symbols", &symbols, "For a kernel of the tree, the mangled name of each instance that was launched."},
            {"library", &library,
             "A file from outside the tree that has this kernel too, so that the launches may be its.", kOptional}};
  }
};

}  // namespace records
