#include "tools/mutgen/cursor.h"

namespace assay::mutgen {
namespace {

bool LooksConstant(CXCursor expression, int depth) {
  if (depth > 64) return false;                            // A constant may name itself.
  if (expression.kind == CXCursor_UnaryExpr) return true;  // sizeof and its like.
  if (IsAny(expression.kind, {CXCursor_CXXThisExpr, CXCursor_LambdaExpr, CXCursor_CXXNewExpr})) return false;
  if (IsAny(expression.kind, {CXCursor_DeclRefExpr, CXCursor_MemberRefExpr})) {
    const CXCursor named = clang_getCursorReferenced(expression);
    if (named.kind == CXCursor_ParmDecl) return false;
    if (named.kind == CXCursor_FieldDecl && Children(expression).empty()) return false;
    if (IsFunction(named) && !Declares(named, "constexpr")) return false;
    if (named.kind == CXCursor_VarDecl) {
      const CXCursor value = clang_Cursor_getVarDeclInitializer(named);
      return Declares(named, "constexpr") || (clang_isConstQualifiedType(TypeOf(named)) != 0 &&
                                              clang_Cursor_isNull(value) == 0 && LooksConstant(value, depth + 1));
    }
  }
  return std::ranges::all_of(Children(expression), [depth](CXCursor child) { return LooksConstant(child, depth + 1); });
}

}  // namespace

std::string Take(CXString text) {
  const char* bytes = clang_getCString(text);
  std::string copy = bytes != nullptr ? bytes : "";
  clang_disposeString(text);
  return copy;
}

Cursors Children(CXCursor cursor) {
  Cursors children;
  clang_visitChildren(
      cursor,
      [](CXCursor child, CXCursor, CXClientData into) {
        static_cast<Cursors*>(into)->push_back(child);
        return CXChildVisit_Continue;
      },
      &children);
  return children;
}

Cursors Descendants(CXCursor cursor) {
  Cursors all = {cursor};
  clang_visitChildren(
      cursor,
      [](CXCursor child, CXCursor, CXClientData into) {
        static_cast<Cursors*>(into)->push_back(child);
        return CXChildVisit_Recurse;
      },
      &all);
  return all;
}

bool IsFunction(CXCursor cursor) {
  return IsAny(cursor.kind, {CXCursor_FunctionDecl, CXCursor_CXXMethod, CXCursor_Constructor, CXCursor_Destructor,
                             CXCursor_ConversionFunction, CXCursor_FunctionTemplate});
}

CXCursor Bare(CXCursor expression) {
  while (expression.kind == CXCursor_UnexposedExpr) {
    const Cursors children = Children(expression);
    if (children.size() != 1) break;
    expression = children.front();
  }
  return expression;
}

CXCursor Unbracketed(CXCursor expression) {
  expression = Bare(expression);
  while (expression.kind == CXCursor_ParenExpr && Children(expression).size() == 1) {
    expression = Bare(Children(expression).front());
  }
  return expression;
}

CXType TypeOf(CXCursor expression) { return clang_getCanonicalType(clang_getCursorType(expression)); }

bool Declares(CXCursor declaration, std::string_view word) {
  CXPrintingPolicy policy = clang_getCursorPrintingPolicy(declaration);
  clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
  clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_SuppressInitializers, 1);
  const std::string text = " " + Take(clang_getCursorPrettyPrinted(declaration, policy)) + " ";
  clang_PrintingPolicy_dispose(policy);
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (!IsWordCharacter(text[at - 1]) && !IsWordCharacter(text[at + word.size()])) return true;
  }
  return false;
}

// clang prints no attribute of a template, so its token is read.
bool NeverReturns(CXCursor function) {
  const CXCursor pattern = clang_getSpecializedCursorTemplate(function);
  CXTranslationUnit unit = clang_Cursor_getTranslationUnit(function);
  return Declares(function, "noreturn") ||
         std::ranges::any_of(Children(IsFunction(pattern) ? pattern : function), [unit](CXCursor child) {
           CXToken* token =
               clang_isAttribute(child.kind) != 0 ? clang_getToken(unit, clang_getCursorLocation(child)) : nullptr;
           const bool said = token != nullptr && Take(clang_getTokenSpelling(unit, *token)) == "noreturn";
           clang_disposeTokens(unit, token, 1);
           return said;
         });
}

bool LooksConstant(CXCursor expression) { return LooksConstant(expression, 0); }

}  // namespace assay::mutgen
