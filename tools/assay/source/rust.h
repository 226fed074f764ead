// The items of a Rust file, and which of them are tests. Rust keeps tests in the files that they test, so `prove` and
// `--old-tests` must part the two inside a file, and `audit` must find the tests there.
#pragma once

#include "tools/assay/source/tokens.h"

namespace assay {

struct RustItem {
  Span span;                     // With its attributes.
  std::vector<Span> attributes;  // What stands between `#[` and `]`, and in the `#![…]` at the start of its body.
  Span header;                   // From after the attributes to the body or the semicolon.
  std::size_t body = kNoToken;   // The opening brace.
  std::string_view keyword;      // "fn", "mod" or empty.
  std::string name;              // Of a function or a module.
  std::vector<RustItem> items;   // In a module, an `impl`, a trait or the braces of a macro.

  bool is_test = false;    // It has `#[test]`, or a framework's attribute such as `#[tokio::test]` or `#[rstest]`.
  bool for_tests = false;  // It is a test, or its `cfg` holds only in a build of tests.

  bool IsModuleInAnotherFile() const { return keyword == "mod" && body == kNoToken; }
};

// The file as one item.
RustItem ReadRustItems(const Tokens& tokens);

// The rest take the texts of files, and throw Refused as Tokens does.

// The tokens of a file's tests. Layout and comments play no part. Empty when it has none.
std::string RustTestCode(std::string_view text);
NameSet RustTestNames(std::string_view text);

// `code` with the tests of `tests` in place of its own. Tests in a module or an `impl` that `code` lacks are left out.
std::string WithRustTests(std::string_view code, std::string_view tests);

// The files that the file at `path` declares as modules for tests only, and the folders (ending in a slash) of their
// submodules. They need not exist.
Strings RustTestModules(const std::string& path, std::string_view text);

}  // namespace assay
