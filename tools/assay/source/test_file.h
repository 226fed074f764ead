// What a file says about its tests, in one form for every language and framework, so that one comparison serves them
// all. outline.h finds the tests, and clauses.h reads what is in them. The time grows linearly with the file's size.
#pragma once

#include "tools/assay/source/tokens.h"

namespace assay {

struct DeclaredTest {
  std::string name;
  std::string id;         // The name with its class or module.
  Span span;              // With its decorators or attributes.
  Strings body;           // Its words, by which it is known under another name.
  bool computed = false;  // The name holds a variable.
};

// A part of a test on which its strictness depends.
struct Clause {
  std::string test;   // An id. Empty outside any test, as in a helper.
  std::string shown;  // For a message.
  Strings words;      // For comparing.
};

struct Assertion : Clause {
  std::string form;  // How it compares, whatever it compares. "==" is plain equality.
  Span span;
  std::size_t tolerances = 0;
};

// A skip, an expected failure, or a condition on which a test is built.
struct Skip : Clause {
  bool routine = false;  // A new test often has one, as when it needs a GPU.
};

// Its words have "#" for each number.
struct Tolerance : Clause {
  std::string label;            // Its name, or the function that takes it.
  std::string context;          // The words before it, which tell it from others with that label.
  std::vector<double> numbers;  // Negated where needed, so that a greater one is always wider.
  bool assigned = false;        // It is a statement of its own, which may override an earlier one.
};

struct TestFile {
  std::vector<DeclaredTest> tests;
  std::vector<DeclaredTest> shadowed;  // A later definition takes their name, so they never run.
  std::vector<Assertion> assertions;
  std::vector<Clause> rows;  // Of parameters.
  std::vector<Skip> skips;
  std::vector<Tolerance> tolerances;
  Strings mentions;  // The words of a build file, among which a test's name may be.
};

// Whether ReadTestFile knows the file's language.
bool MayHoldTests(std::string_view path);

// `all_tests` says that the code between the tests serves them. Throws Refused as Tokens does.
TestFile ReadTestFile(std::string_view path, std::string_view text, bool all_tests);

}  // namespace assay
