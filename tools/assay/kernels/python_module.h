// What a Python file imports, and which of its functions Triton compiles. The file is read and never run.
#pragma once

#include <map>

#include "tools/assay/source/tokens.h"

namespace assay {

// `import a.b as c` has the module "a.b" and no member. `from .a import b` has the module ".a" and the member "b".
struct PythonImport {
  std::string module, member;
};

// By the name that each import binds, wherever in the file it stands. Every `from a import *` is under "*".
using PythonImports = std::multimap<std::string, PythonImport, std::less<>>;
PythonImports ImportsOf(const Tokens& tokens);

struct PythonFunction {
  std::size_t name = 0;  // The place of its name.
  Span whole;            // From its first decorator to the end of its body.
  Span body;
  bool jit = false;  // It is under triton.jit or gluon.jit, or is passed to one of them.
};

// Nested functions and methods too, in the order of the file.
std::vector<PythonFunction> FunctionsOf(const Tokens& tokens, const PythonImports& imports);

// Whether the token is the first of a statement's line.
bool StartsStatement(const Tokens& tokens, std::size_t at);

// The place after the statement that starts here, and after all the lines that are indented under it.
std::size_t StatementEnd(const Tokens& tokens, std::size_t at);

}  // namespace assay
