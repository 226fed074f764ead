#include "tools/mutgen/stores.h"

#include "tools/assay/base/regex.h"
#include "tools/assay/mutation/sensitivity/cuda_runtime.h"

namespace assay::mutgen {
namespace {

// `range` is the text that is wrapped, and `node` is where a person would look for the store.
void Add(const Node& node, std::string_view kind, Range range) {
  const Source& source = *node.in.source;
  const std::int64_t line = source.lines.At(node.range ? node.range.begin : range.begin);
  node.in.found.Add({.mutant = SiteId(source.path, line, fmt::format("{} {} {}", range.begin, range.end, kind)),
                     .file = source.path,
                     .line = line,
                     .begin = static_cast<std::int64_t>(range.begin),
                     .end = static_cast<std::int64_t>(range.end),
                     .mutator = std::string(kind),
                     .function = node.context.function,
                     .device = true});
}

// For a store whose own text cannot be wrapped.
void MarkFunction(const Node& node) {
  if (node.context.opening) {
    Add(node, store_site::kHiddenStore, node.context.opening);
  }
}

void Wrap(const Node& node, std::string_view kind, Range range) {
  if (range && !Contains(node.Code(range), "#")) {
    Add(node, kind, range);
  } else {
    MarkFunction(node);
  }
}

bool HasAttribute(CXCursor declaration, CXCursorKind attribute) {
  return std::ranges::count(Children(declaration), attribute, &CXCursor::kind) > 0;
}

bool IsArray(CXType type) {
  return IsAny(type.kind, {CXType_ConstantArray, CXType_IncompleteArray, CXType_DependentSizedArray});
}

bool HoldsNoFloat(CXType type) {
  return IsInteger(type) || IsAny(type.kind, {CXType_Bool, CXType_Enum, CXType_Pointer});
}

bool MayLieInGlobalMemory(CXCursor variable) {
  const CXType type = TypeOf(variable);
  const bool is_an_alias = IsAny(type.kind, {CXType_LValueReference, CXType_RValueReference}) ||
                           (variable.kind == CXCursor_ParmDecl && IsArray(type));
  return is_an_alias ||
         (HasAttribute(variable, CXCursor_CUDADeviceAttr) && !HasAttribute(variable, CXCursor_CUDASharedAttr));
}

// False only for a part of a local or shared variable, which must be free to stay in registers.
bool MayBeGlobal(const Node& node, CXCursor target) {
  target = Unbracketed(target);
  if (target.kind == CXCursor_DeclRefExpr) {
    return MayLieInGlobalMemory(clang_getCursorReferenced(target));
  }
  const Cursors parts = Children(target);
  if (parts.empty()) {
    return true;
  }
  const CXCursor base = Unbracketed(parts.front());
  const bool is_element = target.kind == CXCursor_ArraySubscriptExpr && IsArray(TypeOf(base));
  const bool is_member = target.kind == CXCursor_MemberRefExpr && TypeOf(base).kind != CXType_Pointer &&
                         !Contains(node.Code(node.in.RangeOf(target)), "->");
  return (!is_element && !is_member) || MayBeGlobal(node, base);
}

// As in `*(unsigned*)&out[i] = two_halves`.
bool ReinterpretsFloats(CXCursor target) {
  return std::ranges::any_of(Descendants(target), [](CXCursor part) {
    if (!IsAny(part.kind, {CXCursor_CStyleCastExpr, CXCursor_CXXReinterpretCastExpr})) {
      return false;
    }
    const CXType from = TypeOf(Bare(Children(part).back()));
    const CXType element = clang_getPointeeType(from);
    const bool was_typed = element.kind != CXType_Void && !HoldsNoFloat(element);
    return TypeOf(part).kind == CXType_Pointer && !IsInteger(from) && was_typed;
  });
}

std::string OperatorOf(const Node& node) {
  if (IsAny(node.cursor.kind, {CXCursor_BinaryOperator, CXCursor_CompoundAssignOperator})) {
    return Take(clang_getBinaryOperatorKindSpelling(clang_getCursorBinaryOperatorKind(node.cursor)));
  }
  if (const std::optional<Binary> binary = BinaryOf(node.in, node.cursor)) {
    return binary->spelling;
  }
  const std::string name = node.cursor.kind == CXCursor_CallExpr ? Spelling(node.cursor) : "";
  std::string_view symbol = name;
  return Consume(symbol, "operator") ? std::string(symbol) : "";
}

void FindAssignment(const Node& node, const std::string& spelling) {
  const CXCursor target = node.children.front();
  const bool is_integer = HoldsNoFloat(TypeOf(target));
  if (!MayBeGlobal(node, target) || (is_integer && !ReinterpretsFloats(target))) {
    return;
  }
  if (!BinaryOf(node.in, node.cursor)) {
    return MarkFunction(node);
  }
  const std::string_view kind = Has({"+=", "-="}, spelling) ? store_site::kSum : store_site::kValue;
  Wrap(node, is_integer ? store_site::kBits : kind, node.in.RangeOf(target));
}

void FindCall(const Node& node) {
  static const Strings kStoreAValue = {"atomicAdd", "atomicAdd_block", "atomicAdd_system", "atomicExch",
                                       "__stcg",    "__stcs",          "__stwb",           "__stwt"};
  static const Strings kFillMemory = {"memcpy", "__builtin_memcpy", "store_matrix_sync", "Store"};
  const std::string callee = node.Callee();
  const std::size_t open = node.range.begin + node.Code(node.range).find('(');
  if (Has(kStoreAValue, callee)) {
    const Range name{node.range.begin, open};
    const bool is_member = node.Code(name).find_first_of(".>") != std::string_view::npos;
    if (!is_member && node.List(open + 1, ")").size() == 2) {
      Wrap(node, store_site::kCall, name);
    }
  } else if (Has(kFillMemory, callee) && !node.children.empty()) {
    const std::vector<Range> arguments = node.List(open + 1, ")");
    if (!arguments.empty()) {
      Wrap(node, store_site::kPointer, arguments.front());
    }
  }
}

// Stores of integers, as to a flag, are none of ours.
bool StoresInAssembly(const Node& node) {
  Regex store(R"(\b(?:st|red|atom)\.(?![\w.:]*(?:shared|local|param|\.[us](?:32|64)\b))|\.bulk[\w.]*\.global\.shared)");
  return store.Search(node.Text());
}

}  // namespace

void FindStores(const Node& node) {
  const Context& context = node.context;
  if (!context.device || context.in_constexpr || context.fragment) {
    return;
  }
  if (node.cursor.kind == CXCursor_CompoundStmt && HasAttribute(node.parent, CXCursor_CUDAGlobalAttr)) {
    if (context.opening) {
      Add(node, store_site::kKernel, context.opening);
    }
  } else if (node.cursor.kind == CXCursor_GCCAsmStmt) {
    if (StoresInAssembly(node)) {
      MarkFunction(node);
    }
  } else if (const std::string spelling = OperatorOf(node); Has({"=", "+=", "-=", "*=", "/="}, spelling)) {
    FindAssignment(node, spelling);
  } else if (node.range) {
    FindCall(node);
  }
}

}  // namespace assay::mutgen
