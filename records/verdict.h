// Verdicts, exit codes and the two errors that map to them. Every binary of the project uses these.
#pragma once

#include <array>
#include <stdexcept>
#include <string_view>

namespace records {

enum class Verdict { kPass, kFail, kNotMeasured };
constexpr std::array<std::string_view, 3> Names(Verdict) { return {"pass", "fail", "not_measured"}; }

inline constexpr int kExitPass = 0;
inline constexpr int kExitFail = 1;
inline constexpr int kExitRefused = 2;
inline constexpr int kExitNotMeasured = 3;
inline constexpr int kExitBug = 70;

// The verdict of two things together: a failure outranks a missing measurement, which outranks a pass.
constexpr Verdict Worst(Verdict a, Verdict b) {
  if (a == Verdict::kFail || b == Verdict::kFail) return Verdict::kFail;
  return a == Verdict::kPass ? b : a;
}

constexpr int ExitCode(Verdict verdict) {
  if (verdict == Verdict::kPass) return kExitPass;
  return verdict == Verdict::kFail ? kExitFail : kExitNotMeasured;
}

// Bad usage, config or input. The message names the cause, and the file and line where there is one.
struct Refused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Something that was asked for cannot be measured here. The message says why.
struct NotMeasured : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace records
