// What a build's options are for, going by their names. CMake's options, Meson's and cargo's features are named alike,
// so all three are judged here.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

struct BuildOption {
  enum class Default { kOff, kOn, kComputed };
  std::string name;
  Default value = Default::kOff;

  bool off() const { return value == Default::kOff; }
  bool on() const { return value == Default::kOn; }
};
using BuildOptions = std::vector<BuildOption>;

// BUILD_TESTING, X_ENABLE_TESTS or `tests`, but not the option of one suite, such as X_FUZZ_TESTS.
bool SwitchesTests(std::string_view name, std::string_view project);

// X_BUILD_CUDA_TESTS or X_ENABLE_DEVICE_TESTING.
bool SwitchesCardTests(std::string_view name);

// GGML_CUDA, WITH_GPU or `cuda`, but not a detail, such as GGML_CUDA_GRAPHS.
bool SwitchesCuda(std::string_view name);

// The option that keeps CUDA out of the build. Empty when there is none, or when another lets it in.
std::string CudaOptionThatIsOff(const BuildOptions& options);

// The options that are not surely on, and that a gate needs in order to have its tests.
Strings TestOptionsToTurnOn(const BuildOptions& options, std::string_view project, bool has_card);

}  // namespace assay
