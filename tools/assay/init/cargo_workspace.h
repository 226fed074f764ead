// What a plain `cargo test` would leave out of a workspace. The members and their features come from `cargo metadata`,
// which neither builds nor downloads. Their sources show which features the tests depend on.
#pragma once

#include "tools/assay/init/project_files.h"

namespace assay {

// Features are named as `--features` takes them at the root.
struct CargoWorkspace {
  std::string problem;     // Why cargo could not describe it. Nothing else is known then.
  bool uses_cuda = false;  // With its default features.
  bool has_doc_tests = false;

  // Of the features that are off by default:
  NameSet cuda_features;
  NameSet test_features;  // Those without which some tests are left out, and that any machine can build.
};

CargoWorkspace DescribeCargoWorkspace(const ProjectFiles& files);

}  // namespace assay
