// libclang 19, loaded when assay-mutgen starts and not linked.
//
// Each system gives the library another name and folder, and it is too large to ship, so one build of assay-mutgen must
// find whichever the host has. In this namespace, each function below is a pointer that hides libclang's declaration.
// A call of one that is not listed fails to link: add it to the list.
#pragma once

#include <clang-c/CXCompilationDatabase.h>
#include <clang-c/Index.h>

#include <string>

// clang-format off
#define ASSAY_LIBCLANG_FUNCTIONS(X) \
  X(clang_CompilationDatabase_dispose) \
  X(clang_CompilationDatabase_fromDirectory) \
  X(clang_CompilationDatabase_getCompileCommands) \
  X(clang_CompileCommand_getArg) \
  X(clang_CompileCommand_getDirectory) \
  X(clang_CompileCommand_getNumArgs) \
  X(clang_CompileCommands_dispose) \
  X(clang_CompileCommands_getCommand) \
  X(clang_CompileCommands_getSize) \
  X(clang_Cursor_Evaluate) \
  X(clang_Cursor_getArgument) \
  X(clang_Cursor_getNumArguments) \
  X(clang_Cursor_getTranslationUnit) \
  X(clang_Cursor_getVarDeclInitializer) \
  X(clang_Cursor_hasVarDeclGlobalStorage) \
  X(clang_Cursor_isNull) \
  X(clang_EvalResult_dispose) \
  X(clang_EvalResult_getAsDouble) \
  X(clang_File_isEqual) \
  X(clang_File_tryGetRealPathName) \
  X(clang_PrintingPolicy_dispose) \
  X(clang_PrintingPolicy_setProperty) \
  X(clang_Type_getSizeOf) \
  X(clang_createIndex) \
  X(clang_disposeDiagnostic) \
  X(clang_disposeIndex) \
  X(clang_disposeSourceRangeList) \
  X(clang_disposeString) \
  X(clang_disposeTokens) \
  X(clang_disposeTranslationUnit) \
  X(clang_equalCursors) \
  X(clang_equalTypes) \
  X(clang_formatDiagnostic) \
  X(clang_getAllSkippedRanges) \
  X(clang_getBinaryOperatorKindSpelling) \
  X(clang_getCString) \
  X(clang_getCanonicalType) \
  X(clang_getClangVersion) \
  X(clang_getCursorBinaryOperatorKind) \
  X(clang_getCursorExtent) \
  X(clang_getCursorLocation) \
  X(clang_getCursorPrettyPrinted) \
  X(clang_getCursorPrintingPolicy) \
  X(clang_getCursorReferenced) \
  X(clang_getCursorResultType) \
  X(clang_getCursorSpelling) \
  X(clang_getCursorType) \
  X(clang_getCursorUnaryOperatorKind) \
  X(clang_getDiagnostic) \
  X(clang_getDiagnosticLocation) \
  X(clang_getDiagnosticSeverity) \
  X(clang_getExpansionLocation) \
  X(clang_getFileLocation) \
  X(clang_getInclusions) \
  X(clang_getNumDiagnostics) \
  X(clang_getOverloadedDecl) \
  X(clang_getPointeeType) \
  X(clang_getRangeEnd) \
  X(clang_getRangeStart) \
  X(clang_getSkippedRanges) \
  X(clang_getSpecializedCursorTemplate) \
  X(clang_getSpellingLocation) \
  X(clang_getToken) \
  X(clang_getTokenSpelling) \
  X(clang_getTranslationUnitCursor) \
  X(clang_getTypeSpelling) \
  X(clang_getUnqualifiedType) \
  X(clang_isAttribute) \
  X(clang_isConstQualifiedType) \
  X(clang_isExpression) \
  X(clang_isPreprocessing) \
  X(clang_parseTranslationUnit) \
  X(clang_visitChildren)
// clang-format on

namespace assay::mutgen {

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define ASSAY_DECLARE_POINTER(name) inline decltype(&::name) name = nullptr;
ASSAY_LIBCLANG_FUNCTIONS(ASSAY_DECLARE_POINTER)
#undef ASSAY_DECLARE_POINTER

struct Libclang {
  std::string path, version;
  std::string resources;  // The folder of clang's own headers.
};

// The first call loads it and sets the pointers. Throws NotMeasured, with the folders tried, when there is none.
const Libclang& LoadLibclang();

}  // namespace assay::mutgen
