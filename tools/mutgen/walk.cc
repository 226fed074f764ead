#include "tools/mutgen/walk.h"

#include "tools/assay/base/regex.h"
#include "tools/mutgen/launch.h"
#include "tools/mutgen/stores.h"

namespace assay::mutgen {
namespace {

// Of two that make the same edit, the earlier gives it its name.
constexpr void (*kOperators[])(const Node&) = {
    DropCudaCall, MakeAtomicPlain, ChangeIndex, ShortenGrid,     NarrowShuffle, NarrowFloat,  NarrowIndex,
    DropGuard,    DropEpsilon,     SwapBinary,  NegateCondition, ChangeReturn,  DropStatement};

constexpr int kMaxDepth = 1000;

class Walker {
 public:
  Walker(Visited& in, std::vector<Walker>& all) : in_(in), all_(all) {}

  // The walker of the file that holds a cursor, if that file is listed.
  static Walker* Of(CXCursor cursor, std::vector<Walker>& all) {
    const auto found =
        std::ranges::find_if(all, [file = FileOf(cursor)](const Walker& each) { return each.Has(file); });
    return found == all.end() ? nullptr : &*found;
  }

  // `parent` is the nearest cursor above that is written in the code.
  void Visit(CXCursor cursor, CXCursor parent, Role role, Context context, int depth) {
    if (depth > kMaxDepth) {
      in_.found.problem = fmt::format("code that is nested more than {} deep is left out", kMaxDepth);
      return;
    }
    if (IsAny(cursor.kind, {CXCursor_UnaryExpr, CXCursor_StaticAssert, CXCursor_CXXThrowExpr, CXCursor_RequiresExpr,
                            CXCursor_ConceptDecl})) {
      return;
    }
    const Cursors children = Children(cursor);
    Enter(cursor, children, context);
    const Node node{in_, cursor, parent, children, in_.RangeOf(cursor), role, context};
    if (IsImplicit(node)) return Visit(children.front(), parent, role, context, depth + 1);
    if (in_.lists_stores) {
      FindStores(node);
    } else if (clang_isExpression(cursor.kind) != 0 && node.range) {
      if (IsLogging(node)) return;
      if (IsWritten(cursor) || BinaryOf(in_, cursor)) {
        for (const auto mutate : kOperators) mutate(node);
      }
    }
    const bool hidden =
        IsAny(cursor.kind, {CXCursor_BinaryOperator, CXCursor_CompoundAssignOperator}) && !BinaryOf(in_, cursor);
    if (hidden && Has(FileOf(cursor)))
      in_.found.in_macros.insert(Offset(clang_getFileLocation, clang_getCursorLocation(cursor)));
    for (std::size_t i = 0; i < children.size(); ++i) {
      Context inner = context;
      // After `#define N a + b`, the text `2 * N` is more than its node, and brackets around it would change its value.
      inner.fixed = context.fixed || NeedsConstant(node, i) ||
                    (hidden && Bare(children[i]).kind == CXCursor_BinaryOperator && !InArgument(children[i]));
      Walker* const other = Has(FileOf(children[i])) ? nullptr : Of(children[i], all_);
      inner.fragment = context.fragment || other != nullptr;
      Walker& next = other != nullptr ? *other : *this;
      next.Visit(children[i], cursor, next.RoleOf(node, i), std::move(inner), depth + 1);
    }
  }

 private:
  static CXFile FileOf(CXCursor cursor) {
    CXFile file = nullptr;
    clang_getFileLocation(clang_getCursorLocation(cursor), &file, nullptr, nullptr, nullptr);
    return file;
  }
  bool Has(CXFile file) const { return clang_File_isEqual(file, in_.file) != 0; }

  static unsigned Offset(decltype(clang_getFileLocation) how, CXSourceLocation location) {
    unsigned offset = 0;
    how(location, nullptr, nullptr, nullptr, &offset);
    return offset;
  }
  static CXSourceLocation Start(CXCursor cursor) { return clang_getRangeStart(clang_getCursorExtent(cursor)); }

  // Whether it starts with a token of the file, and not of a macro's body.
  static bool IsWritten(CXCursor cursor) {
    return Offset(clang_getSpellingLocation, Start(cursor)) == Offset(clang_getFileLocation, Start(cursor));
  }
  static bool InArgument(CXCursor cursor) {
    return Offset(clang_getExpansionLocation, Start(cursor)) != Offset(clang_getFileLocation, Start(cursor));
  }

  // A conversion or a copy that has no text of its own.
  bool IsImplicit(const Node& node) const {
    if (node.children.size() != 1 || clang_isExpression(node.children.front().kind) == 0 ||
        !IsAny(node.cursor.kind, {CXCursor_UnexposedExpr, CXCursor_CallExpr, CXCursor_MemberRefExpr})) {
      return false;
    }
    const Range inner = in_.RangeOf(node.children.front());
    return inner.begin == node.range.begin && inner.end == node.range.end;
  }

  bool IsLogging(const Node& node) {
    const std::string_view code = in_.source->blanked;
    const bool of_macro = InArgument(node.cursor) || !IsWritten(node.cursor);
    if (of_macro && logging_.Search(code.substr(Offset(clang_getExpansionLocation, Start(node.cursor)), 200)))
      return true;
    if (node.cursor.kind != CXCursor_CallExpr) return false;
    if (node.role == Role::kStatement && logging_.Search(node.Code(node.range).substr(0, 200))) return true;
    const CXCursor callee = clang_getCursorReferenced(node.cursor);
    return IsFunction(callee) && TypeOf(node.cursor).kind == CXType_Void && NeverReturns(callee);
  }

  void Enter(CXCursor cursor, const Cursors& children, Context& context) const {
    const bool lambda = cursor.kind == CXCursor_LambdaExpr;
    if (cursor.kind == CXCursor_InitListExpr) context.braced = true;
    if (cursor.kind == CXCursor_FieldDecl) context.fixed = true;
    if (IsAny(cursor.kind, {CXCursor_ForStmt, CXCursor_CXXForRangeStmt, CXCursor_WhileStmt, CXCursor_DoStmt})) {
      context.in_loop = true;
    }
    if (!lambda && !IsFunction(cursor)) return;
    context.braced = false;
    if (lambda) {
      context.returns = {};
      const Range whole = in_.RangeOf(cursor), body = children.empty() ? Range() : in_.RangeOf(children.back());
      if (whole && body.begin > whole.begin) {
        const std::string_view head =
            std::string_view(in_.source->blanked).substr(whole.begin, body.begin - whole.begin);
        context.device = context.device || Contains(head, "__device__");
      }
      return;
    }
    const unsigned offset = Offset(clang_getFileLocation, clang_getCursorLocation(cursor));
    context.function = fmt::format("{}:{}", Spelling(cursor), in_.source->lines.At(offset));
    const Range body = children.empty() ? Range() : in_.RangeOf(children.back());
    context.opening = body && in_.source->blanked[body.begin] == '{' ? Range{body.begin, body.begin + 1} : Range();
    const CXType returns = clang_getCursorResultType(cursor);
    context.returns = returns.kind == CXType_Auto ? CXType() : clang_getCanonicalType(returns);
    context.in_constexpr = Declares(cursor, "constexpr");
    std::ranges::copy(LaunchChoices(in_, cursor), std::back_inserter(in_.launch_choices));
    context.device = std::ranges::any_of(
        children, [](CXCursor child) { return IsAny(child.kind, {CXCursor_CUDADeviceAttr, CXCursor_CUDAGlobalAttr}); });
    // nvcc may run a host's constexpr function on the card, where its switch would stay off.
    context.fixed = Declares(cursor, "consteval") || (context.in_constexpr && in_.is_cuda && !context.device);
  }

  bool NeedsConstant(const Node& node, std::size_t i) const {
    const CXCursor cursor = node.cursor, child = node.children[i];
    const bool last = i + 1 == node.children.size();
    switch (cursor.kind) {
      case CXCursor_VarDecl: {
        const CXCursor value = clang_Cursor_getVarDeclInitializer(cursor);
        if (clang_Cursor_isNull(value) != 0 || !last) return true;  // An array's bound, or a template's argument.
        const bool once = clang_Cursor_hasVarDeclGlobalStorage(cursor) == 1;
        return Declares(cursor, "constexpr") ||
               ((once || clang_isConstQualifiedType(TypeOf(cursor)) != 0) && LooksConstant(value));
      }
      case CXCursor_CaseStmt:
        return !last;
      case CXCursor_IfStmt:
        return RoleOf(node, i) == Role::kCondition &&
               Trim(node.Code(node.range).substr(std::min<std::size_t>(2, node.range.end - node.range.begin)))
                   .starts_with("constexpr");
      case CXCursor_ParmDecl:
      case CXCursor_DeclRefExpr:
      case CXCursor_TypedefDecl:
      case CXCursor_TypeAliasDecl:
      case CXCursor_EnumDecl:
      case CXCursor_NonTypeTemplateParameter:
        return true;
      default: {  // A template's argument, wherever else it stands.
        const Range range = in_.RangeOf(child);
        return range && clang_isExpression(child.kind) != 0 && Before(range) == '<' &&
               Contains(">,", std::string(1, After(range))) && LooksConstant(child) &&
               !std::string_view(in_.source->blanked).substr(0, range.begin).ends_with("<<<") &&
               cursor.kind != CXCursor_BinaryOperator;
      }
    }
  }

  char Before(Range range) const {
    const std::size_t at =
        range.begin == 0 ? std::string::npos : in_.source->blanked.find_last_not_of(" \t\r\n", range.begin - 1);
    return at == std::string::npos ? ' ' : in_.source->blanked[at];
  }
  char After(Range range) const {
    const std::size_t at = in_.source->blanked.find_first_not_of(" \t\r\n", range.end);
    return at == std::string::npos ? ' ' : in_.source->blanked[at];
  }

  // libclang does not say which part of a statement a child is, so the text around it does.
  Role RoleOf(const Node& node, std::size_t i) const {
    if (clang_isExpression(node.children[i].kind) == 0) return Role::kOther;
    const Range range = in_.RangeOf(node.children[i]);
    if (!range) return Role::kOther;
    const bool last = i + 1 == node.children.size(), ends = After(range) == ';';
    const auto statement_if = [ends](bool is) { return is && ends ? Role::kStatement : Role::kOther; };
    switch (node.cursor.kind) {
      case CXCursor_ReturnStmt:
        return ends ? Role::kReturned : Role::kOther;
      case CXCursor_ConditionalOperator:
        return i == 0 && After(range) == '?' ? Role::kCondition : Role::kOther;
      case CXCursor_CompoundStmt:
        return statement_if(!last || node.parent.kind != CXCursor_StmtExpr);
      case CXCursor_IfStmt:
      case CXCursor_WhileStmt:
      case CXCursor_DoStmt:
        if (After(range) == ')' && (Before(range) == '(' || Before(range) == ';') && IsWritten(node.cursor))
          return Role::kCondition;
        return statement_if(Before(range) != '(');
      case CXCursor_ForStmt:
        return !last && ends && Before(range) == ';' ? Role::kCondition : statement_if(last);
      case CXCursor_CXXForRangeStmt:
      case CXCursor_CaseStmt:
      case CXCursor_DefaultStmt:
      case CXCursor_LabelStmt:
        return statement_if(last);
      default:
        return Role::kOther;
    }
  }

  Visited& in_;
  std::vector<Walker>& all_;
  Regex logging_{
      R"(^(?:\w+(?:::|\.|->))*(?:c(?:err|log)\b|(?:perror|qDebug|qWarning)\s*\(|(?:fprintf|print|println)\s*\(\s*stderr)"
      R"(|(?:spdlog::\w+|(?:\w+_)?(?:[DV]?LOG|DEBUG|TRACE|WARN|DCHECK)(?:_[A-Z_]+)?|\w*ASSERT\w*|assert)"
      R"(|(?:\w+_)?[Ll]og_?(?i:info|debug|warn|warning|error|trace|printf|message)?)\s*\())"};
};

// Namespaces are opened again in many files, so what is in them is sorted by file one by one.
void WalkScope(CXCursor scope, std::vector<Walker>& walkers) {
  for (const CXCursor cursor : Children(scope)) {
    if (clang_isPreprocessing(cursor.kind) != 0) continue;
    if (IsAny(cursor.kind, {CXCursor_Namespace, CXCursor_LinkageSpec})) {
      WalkScope(cursor, walkers);
      continue;
    }
    if (Walker* const walker = Walker::Of(cursor, walkers)) walker->Visit(cursor, scope, Role::kOther, {}, 0);
  }
}

}  // namespace

void WalkUnit(CXTranslationUnit unit, std::vector<Visited>& files) {
  std::vector<Walker> walkers;
  walkers.reserve(files.size());
  for (Visited& file : files) walkers.emplace_back(file, walkers);
  WalkScope(clang_getTranslationUnitCursor(unit), walkers);
}

}  // namespace assay::mutgen
