// How a function is defined in the place of the driver's. The files hooks_*.cc hold all of them.
#pragma once

#include "tools/card/driver.h"

// exports.map keeps every other name private.
#define HOOK extern "C" Result

// The driver has each function that takes a stream twice, and the two differ in what a null stream means. `define` is a
// macro that takes the function's name and that meaning.
#define FOR_BOTH_DEFAULT_STREAMS(define, name, ...) \
  define(name, kLegacy __VA_OPT__(, ) __VA_ARGS__) define(name##_ptsz, kPerThread __VA_OPT__(, ) __VA_ARGS__)

namespace card {

// Takes the step if the driver's call has succeeded, and passes its result on.
Result Then(Result result, const auto& step) {
  if (result == kSuccess) {
    step();
  }
  return result;
}

}  // namespace card
