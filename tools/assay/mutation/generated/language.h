// A language of generated mutants is one file, language_NAME.cc, and one row in the table in language.cc.
//
// It says which files are its own, how their text is read, how their sites are found and how a mutant is put in. Plans,
// the choice of sites, the check of a kill, stored results and reports are the same for all.
#pragma once

#include "tools/assay/mutation/generated/stage.h"

namespace assay {

struct ListRequest {
  const Context& context;
  const fs::path& root;
  const Gates& gates;
  Strings files;       // Their sites are wanted.
  Strings candidates;  // These could have had mutants too, and under --since have not changed.
  bool fresh = false;
};

struct Language {
  std::string_view name;
  std::string_view parser;       // For messages.
  std::string_view highlighted;  // Its name in the viewer of mutation-testing-elements.
  Strings comment_starts;        // The first is the usual one.
  std::string_view block_start;  // Inside a site, any of these characters starts statements with sites of their own.
  bool needs_build = false;      // Its mutants can meet only gates that have a `build`.

  bool (*owns)(std::string_view path);
  // The start of a path from the root that names a folder or a file of tooling, not of the product. Empty for others.
  std::string_view (*tooling_part)(std::string_view path);
  // The same length, with comments made spaces and nothing left of what is inside literals.
  std::string (*blanked)(std::string_view code);
  std::optional<std::string> (*on_one_line)(std::string_view code);
  // What follows "changed code in FILE".
  std::string (*why_unread)(const records::MutantSource& file);
  // The records of the files and their sites, as a plan has them.
  std::string (*list)(const ListRequest& request);
  decltype(&RunStage) run_stage;
};

Language CLanguage();
Language PythonLanguage();

// Where nothing else decides, an earlier one is mutated and a later one is not.
const std::vector<Language>& Languages();
// Null for a file of no language.
const Language* FindLanguage(std::string_view path);
// For a file of a plan. One with another name, which a plan of someone's own making may have, counts as C.
const Language& LanguageOf(std::string_view path);

}  // namespace assay
