// The one exception that the engine throws. It never aborts.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace engine {

// What went wrong, for callers that act on it. The message is for people, and names the file, tensor or figure.
enum class Fault {
  kIo,
  kMalformed,
  kUnsupported,  // Well formed, but a version, type, architecture or feature that the engine does not have.
  kTruncated,
  kOverLimit,
  kOverflow,
  kMissing,  // A shard, key or tensor.
  kWrongShape,
  kOutOfRange,
  kOverBudget,
  kDenseModel,  // Asked for something that only a model with experts has.
  kLinkBroken,
  kUnfinished,  // These three are said of a reference set.
  kStale,
  kForeign,
  kUnavailable,  // The kernel or the file system cannot do it.
  kNoCard,
  kCuda,
  kKernelFault,  // A kernel met a value that is not finite, or an index out of range.
  kGuardFailed,
};

class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  Fault fault() const { return fault_; }
  // Whether the machine lacks something, and the input is not to blame.
  bool Unmeasurable() const { return fault_ == Fault::kNoCard || fault_ == Fault::kUnavailable; }

 private:
  Fault fault_;
};

template <class... Args>
[[noreturn]] void Refuse(Fault fault, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fault, fmt::format(format, std::forward<Args>(args)...));
}

// Runs `body`, and puts "context: " before the message of any Error that it throws.
template <class Body>
auto Within(const std::string& context, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    Refuse(error.fault(), "{}: {}", context, error.what());
  }
}

}  // namespace engine
