#include "tools/mutgen/launch.h"

#include <ranges>

namespace assay::mutgen {
namespace {

constexpr std::string_view kOpen = "<<<", kClose = ">>>";

// A dim3, or a structure such as cudaLaunchConfig_t.
bool IsSetting(CXCursor variable) {
  const std::string type = Take(clang_getTypeSpelling(TypeOf(variable)));
  return Contains(type, "dim3") || Contains(type, "LaunchConfig") || Contains(type, "launch_params");
}

// The name of the kernel that an expression launches or hands to a launcher; empty if it names none.
std::string KernelIn(CXCursor expression) {
  for (const CXCursor part : Descendants(expression)) {
    const bool is_overloaded = part.kind == CXCursor_OverloadedDeclRef;
    if (!is_overloaded && part.kind != CXCursor_DeclRefExpr) {
      continue;
    }
    const CXCursor referenced = clang_getCursorReferenced(part);
    const CXCursor named = is_overloaded ? clang_getOverloadedDecl(referenced, 0) : referenced;
    if (IsFunction(named) && std::ranges::count(Children(named), CXCursor_CUDAGlobalAttr, &CXCursor::kind) > 0) {
      return Spelling(named);
    }
  }
  return "";
}

// Any other condition is more likely to choose what the kernel computes, by a template's argument.
bool ComparesSizes(CXCursor condition) {
  return IsAny(clang_getCursorBinaryOperatorKind(Unbracketed(condition)),
               {CXBinaryOperator_LT, CXBinaryOperator_GT, CXBinaryOperator_LE, CXBinaryOperator_GE});
}

// Whether a statement does nothing but declare variables and launch kernels, which are added to `kernels`.
bool OnlyLaunches(CXCursor statement, NameSet& kernels) {
  if (clang_isExpression(statement.kind) != 0) {
    return !kernels.insert(KernelIn(statement)).first->empty();
  }
  const Cursors parts = Children(statement);
  const auto only_launches = [&](CXCursor part) { return OnlyLaunches(part, kernels); };
  if (statement.kind == CXCursor_IfStmt) {
    return parts.size() == 3 && ComparesSizes(parts[0]) && only_launches(parts[1]) && only_launches(parts[2]);
  }
  if (statement.kind == CXCursor_CompoundStmt) {
    const auto declares = [](CXCursor part) { return part.kind == CXCursor_DeclStmt; };
    return !std::ranges::all_of(parts, declares) &&
           std::ranges::all_of(parts, [&](CXCursor part) { return declares(part) || only_launches(part); });
  }
  return false;
}

bool ChoosesALaunch(CXCursor statement) {
  NameSet kernels;
  return statement.kind == CXCursor_IfStmt && OnlyLaunches(statement, kernels) && kernels.size() == 1;
}

// A variable that is never read is no choice.
bool ServesOnly(const std::vector<Range>& choices, const Visited& in, CXCursor variable, const Cursors& parts) {
  bool is_used = false;
  for (const CXCursor part : parts) {
    if (part.kind != CXCursor_DeclRefExpr || clang_equalCursors(clang_getCursorReferenced(part), variable) == 0) {
      continue;
    }
    if (!IsInAny(in.RangeOf(part), choices)) {
      return false;
    }
    is_used = true;
  }
  return is_used;
}

}  // namespace

std::vector<Range> LaunchChoices(const Visited& in, CXCursor function) {
  const Range whole = in.RangeOf(function);
  const std::string_view code = std::string_view(in.source->blanked).substr(0, whole.end);
  if (!Contains(code.substr(whole.begin), kOpen) && !Contains(code.substr(whole.begin), "dim3")) {
    return {};
  }
  std::vector<Range> choices;
  for (std::size_t at = code.find(kOpen, whole.begin); at != std::string_view::npos; at = code.find(kOpen, at + 1)) {
    if (const std::size_t end = code.find(kClose, at); end != std::string_view::npos) {
      choices.push_back({at, end});
    }
  }
  // From the end, so that the uses of a variable are known before it is.
  const Cursors parts = Descendants(function);
  for (const CXCursor part : std::views::reverse(parts)) {
    if (ChoosesALaunch(part)) {
      choices.push_back(in.RangeOf(Children(part).front()));
    } else if (part.kind == CXCursor_VarDecl && (IsSetting(part) || ServesOnly(choices, in, part, parts))) {
      choices.push_back(in.RangeOf(part));
    }
  }
  return choices;
}

}  // namespace assay::mutgen
