// A kind of project is one file that proposes gates for it, and one row in the table in starter.cc. A kind looks only
// at the project's files. Which proposals are in force when there are several, and how they are written, is decided
// there.
#pragma once

#include "tools/assay/init/project_files.h"

namespace assay {

struct Proposal {
  enum class Standing {
    kInForce,
    kLastResort,  // In force only if the project has no other gate, and otherwise a comment.
    kOffered,     // A comment.
  };
  enum class Card {
    kNo,
    kIfFirst,  // The project's first gate is taken to be the one that runs its .cu files.
    kYes,
  };

  std::string name, build, command, runner;
  Strings more_lines;    // Further lines of its table, as TOML.
  std::string products;  // The pattern of what the same build leaves in the user's own tree.
  std::string compile_commands;
  Card card = Card::kIfFirst;
  Standing standing = Standing::kInForce;
  std::string why_not_in_force;

  void Set(std::string_view key, std::string_view text);
  void Demote(Standing lower, std::string why);

  // Makes this the gate that runs the CUDA code which `option` leaves out of the gate before it.
  void OfferForCuda(std::string_view option);
};
using Proposals = std::vector<Proposal>;

// The text as a TOML string.
std::string TomlString(std::string_view text);

// A pass_line for programs of no known framework: "ok", "PASS", "12 passed", "All tests passed" and the like.
inline constexpr const char* kUsualPassLine =
    R"((?i)^\W*(ok|pass(ed)?|success)\b|\b(ok|pass(ed)?)\W*$|\b([1-9]\d*|all)( \w+)? passed)";

// Each gives nothing for a project that is not of its kind.
Proposals CmakeGates(const ProjectFiles& files);
Proposals MesonGates(const ProjectFiles& files);
Proposals MakeGates(const ProjectFiles& files);
Proposals CargoGates(const ProjectFiles& files);
Proposals PytestGates(const ProjectFiles& files);

}  // namespace assay
