// The kinds of generated mutants.
#pragma once

#include "records/record.h"
#include "records/verdict.h"

namespace records {

// How a mutant is switched on at run time. Of two over the same text, the earlier form goes outside.
enum class Form { kStatement, kCondition, kValue, kRebuild };
constexpr std::array<std::string_view, 4> Names(Form) { return {"statement", "condition", "value", "rebuild"}; }

struct MutantSite {
  static constexpr KindName kKind{"mutant_site", 1, "One generated mutant: a range of a file, and its new text."};
  std::string mutant, file;
  std::int64_t line = 0, begin = 0, end = 0;
  std::string mutator, replacement;
  Form form = Form::kValue;
  std::string function;
  bool device = false, launch = false, in_constexpr = false;

  FieldList Fields() {
    return {{"mutant", &mutant, "Its id, which depends on the file's path and the edit alone."},
            {"file", &file, "The path from the project's root."},
            {"line", &line, "The first line that changes."},
            {"begin", &begin, "The offset of the range's first byte."},
            {"end", &end, "The offset past its last."},
            {"operator", &mutator, "The operator that made it."},
            {"replacement", &replacement, "The range's new text. Each character stands for one byte."},
            {"form", &form, "What the range is to the code around it; rebuild when it cannot switch at run time."},
            {"function", &function, "The function that holds it, as NAME:LINE."},
            {"device", &device, "Whether it may run on a card."},
            {"launch", &launch, "Whether it only chooses how a kernel is launched, such as a block's size.", kOptional},
            {"in_constexpr", &in_constexpr, "Whether its function is constexpr, so that the compiler may evaluate it.",
             kOptional}};
  }
};

struct MutantSource {
  static constexpr KindName kKind{"mutant_source", 1, "A file in which sites were looked for."};
  std::string file, sha256;
  std::int64_t sites = 0, in_macros = 0;
  std::string problem;
  std::vector<std::int64_t> unread;
  std::int64_t files = 0;

  FieldList Fields() {
    return {{"file", &file, "The path from the project's root."},
            {"sha256", &sha256, "Of the bytes that its sites refer to."},
            {"sites", &sites, "How many mutant_site records follow."},
            {"in_macros", &in_macros, "Operators that were skipped because their text is in a macro's body."},
            {"problem", &problem, "The parser's first error, after which sites may be missing."},
            {"unread", &unread, "Lines of code that the parser skipped, or whose sites an error may have hidden.",
             kOptional},
            {"files", &files, "In a plan: how many files it has. 0 when that is not known.", kOptional}};
  }
};

struct GeneratedSummary {
  static constexpr KindName kKind{"generated_summary", 1, "The counts of one campaign of generated mutants."};
  std::vector<std::string> gates;
  std::string digest, scope;
  std::int64_t killed = 0, timeout = 0, survived = 0, not_reached = 0, not_built = 0, not_measured = 0;
  std::int64_t equivalent = 0, in_macros = 0, rebuilt = 0;
  double seconds = 0;
  std::int64_t finished_us = 0;

  FieldList Fields() {
    return {{"gates", &gates, "The gates that the mutants were tried against."},
            {"digest", &digest, "Covers those gates' digests."},
            {"scope", &scope, "The paths and flags that chose the mutants; empty for all of them."},
            {"killed", &killed, "Mutants that made a gate fail."},
            {"timeout", &timeout, "Mutants that passed a limit."},
            {"survived", &survived, "Mutants with which every gate passed."},
            {"not_reached", &not_reached, "Mutants that no gate executes."},
            {"not_built", &not_built, "Mutants that do not compile."},
            {"not_measured", &not_measured, "Mutants without a verdict."},
            {"equivalent", &equivalent, "Mutants that a comment excuses. They are not run."},
            {"in_macros", &in_macros, "Operators skipped in macro bodies, in the whole of the files."},
            {"rebuilt", &rebuilt, "Mutants that had a build of their own."},
            {"seconds", &seconds, "The campaign's time, with listing and building."},
            {"finished_us", &finished_us, "When it ended, in microseconds since 1970 UTC."}};
  }
};

inline std::vector<Kind> GeneratedKinds() { return KindsOf<MutantSite, MutantSource, GeneratedSummary>(); }

}  // namespace records
