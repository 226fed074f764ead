// The console output of Catch2 2 and 3, wherever it turns up.
#pragma once

#include "tools/assay/runners/summed_run.h"

namespace assay {

class Catch2Log {
 public:
  explicit Catch2Log(Findings& findings) : run("Catch2", findings) {}
  // Returns whether the line is Catch2's own, and so needs no other reading.
  bool Line(std::string_view line);
  void Finish();

  SummedRun run;

 private:
  enum class Block { kNone, kFailure, kSkip };
  bool Banner(std::string_view line);
  bool Summary(std::string_view line);
  void Header(std::string_view line);
  bool StartBlock(std::string_view line);
  bool ContinueBlock(std::string_view line);
  void EndBlock();

  std::string seed_line_, test_, reason_;
  Block block_ = Block::kNone;
  // A header is a rule, the names, a rule, a place and a row of dots.
  Strings before_rule_, after_rule_;
  bool follows_rule_ = false, follows_divider_ = false;
};

// Whether the arguments of a Catch2 program hold an option, by its letter or its name.
bool HasCatch2Option(const Strings& arguments, char letter, std::string_view name);

}  // namespace assay
