// The record of `assay doctor`.
#pragma once

#include "records/record.h"

namespace records {

struct Capability {
  static constexpr KindName kKind{"capability", 1, "Whether one thing that assay uses works on this machine."};
  std::string name;
  bool works = false, required = false;
  std::string detail, needed_for, remedy;

  FieldList Fields() {
    return {{"name", &name, "What was tried, such as git or observation."},
            {"works", &works, "Whether the trial succeeded."},
            {"required", &required, "Whether every project needs it."},
            {"detail", &detail, "What was found, or why it does not work."},
            {"needed_for", &needed_for, "What assay uses it for."},
            {"remedy", &remedy, "How to get it, when it does not work.", kOptional}};
  }
};

}  // namespace records
