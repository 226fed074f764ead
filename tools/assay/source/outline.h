// Where each language declares its tests.
#pragma once

#include "tools/assay/source/test_file.h"

namespace assay {

// Each adds the tests, and the skips that only its language has. An outer test, such as a class, comes before those in
// it.
void OutlineC(const Tokens& tokens, TestFile& file);
void OutlinePython(const Tokens& tokens, TestFile& file);
void OutlineCMake(const Tokens& tokens, TestFile& file);
void OutlineMeson(const Tokens& tokens, TestFile& file);
void OutlineBazel(const Tokens& tokens, TestFile& file);

// Returns the parts of the file that are only for tests.
std::vector<Span> OutlineRust(const Tokens& tokens, bool all_tests, TestFile& file);

// The examples in doc comments that rustdoc runs, as assertions.
void AddRustExamples(std::string_view text, TestFile& file);

}  // namespace assay
