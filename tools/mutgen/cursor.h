// libclang's cursors, in C++ terms.
#pragma once

#include <algorithm>
#include <memory>

#include "tools/assay/base/text.h"
#include "tools/mutgen/libclang.h"

namespace assay::mutgen {

using Cursors = std::vector<CXCursor>;

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

std::string Take(CXString text);
inline std::string Spelling(CXCursor cursor) { return Take(clang_getCursorSpelling(cursor)); }
Cursors Children(CXCursor cursor);
// The cursor and all that lies below it, in the order of the code.
Cursors Descendants(CXCursor cursor);

inline bool IsAny(auto value, std::initializer_list<decltype(value)> values) {
  return std::ranges::find(values, value) != values.end();
}
bool IsFunction(CXCursor cursor);

// Without the implicit conversions around it.
CXCursor Bare(CXCursor expression);
// Without its brackets too.
CXCursor Unbracketed(CXCursor expression);

CXType TypeOf(CXCursor expression);
inline bool IsInteger(CXType type) { return type.kind > CXType_Bool && type.kind <= CXType_Int128; }
inline bool IsFloating(CXType type) { return type.kind >= CXType_Float && type.kind <= CXType_LongDouble; }
inline bool IsAddress(CXType type) {
  return IsAny(type.kind, {CXType_Pointer, CXType_ConstantArray, CXType_IncompleteArray, CXType_VariableArray});
}

// Whether a declaration, as clang prints it without its body, has this keyword or attribute.
bool Declares(CXCursor declaration, std::string_view word);

bool NeverReturns(CXCursor function);

// Whether an expression reads nothing that is known only at run time.
bool LooksConstant(CXCursor expression);

}  // namespace assay::mutgen
