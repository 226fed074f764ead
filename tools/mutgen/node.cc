#include "tools/mutgen/node.h"

namespace assay::mutgen {
namespace {

int Nesting(char c) { return Contains("([{", {&c, 1}) ? 1 : Contains(")]}", {&c, 1}) ? -1 : 0; }

Range Trimmed(const Source& source, Range range) {
  const std::string_view code = Trim(std::string_view(source.blanked).substr(range.begin, range.end - range.begin));
  if (code.empty()) return {};
  const auto begin = static_cast<std::size_t>(code.data() - source.blanked.data());
  return {begin, begin + code.size()};
}

}  // namespace

bool IsInAny(Range range, const std::vector<Range>& others) {
  return range && std::ranges::any_of(
                      others, [range](Range other) { return other.begin <= range.begin && range.end <= other.end; });
}

void Found::Add(const records::MutantSite& site) {
  records::MutantSite& known = sites.emplace(site.mutant, site).first->second;
  if (known.form != site.form) known.form = Form::kRebuild;
  known.device = known.device || site.device;
  known.launch = known.launch && site.launch;
  known.in_constexpr = known.in_constexpr || site.in_constexpr;
}

void Found::Add(const Found& other) {
  for (const auto& item : other.sites) Add(item.second);
  in_macros.insert(other.in_macros.begin(), other.in_macros.end());
  if (problem.empty()) problem = other.problem;
  reading.Add(other.reading);
}

Range Visited::RangeOf(CXCursor cursor) const {
  const CXSourceRange extent = clang_getCursorExtent(cursor);
  CXFile first = nullptr, last = nullptr;
  unsigned begin = 0, end = 0;
  clang_getFileLocation(clang_getRangeStart(extent), &first, nullptr, nullptr, &begin);
  clang_getFileLocation(clang_getRangeEnd(extent), &last, nullptr, nullptr, &end);
  if (clang_File_isEqual(first, file) == 0 || clang_File_isEqual(last, file) == 0 || end > source->text.size())
    return {};
  int depth = 0;
  for (std::size_t at = begin; at < end && depth >= 0; ++at) depth += Nesting(source->blanked[at]);
  return depth == 0 ? Range{begin, end} : Range();
}

bool Node::Initializes() const {
  if (parent.kind != CXCursor_VarDecl) return false;
  const Range value = in.RangeOf(clang_Cursor_getVarDeclInitializer(parent));
  return value.begin == range.begin && value.end == range.end;
}

std::string Node::With(Range part, std::string_view text) const {
  return Text().replace(part.begin - range.begin, part.end - part.begin, text);
}

std::string Node::Callee() const {
  if (cursor.kind != CXCursor_CallExpr || !Code(range).ends_with(')')) return "";
  const std::string_view head = Trim(Code(range).substr(0, Code(range).find_first_of("(<")));
  return std::string(head.substr(head.find_last_of(":.> ") + 1));
}

std::vector<Range> Node::List(std::size_t from, std::string_view closer) const {
  std::vector<Range> pieces;
  int depth = 0;
  for (std::size_t at = from; at < range.end; depth += Nesting(in.source->blanked[at++])) {
    const std::string_view rest = Code({at, range.end});
    if (depth != 0 || (!rest.starts_with(',') && !rest.starts_with(closer))) continue;
    pieces.push_back(Trimmed(*in.source, {from, at}));
    if (rest.starts_with(closer)) return pieces;
    from = at + 1;
  }
  return {};
}

void Node::Offer(const char* mutator, const std::string& replacement, Form form) const {
  const Source& source = *in.source;
  const std::string text = Text();
  if (replacement == text) return;
  const std::size_t same = std::ranges::mismatch(text, replacement).in1 - text.begin();
  const std::int64_t line = source.lines.At(range.begin + same);
  // In braces, a constant may narrow and a value of run time may not.
  const bool fixed = context.fixed || context.fragment || (context.braced && LooksConstant(cursor)) ||
                     !OnOneLine(replacement) || Contains(Code(range), "#");
  // A grid that is too short leaves work undone, which no launch may choose.
  const bool launch = IsInAny(range, in.launch_choices) && mutator != std::string_view("short_grid");
  in.found.Add({SiteId(source.path, line, fmt::format("{} {} {}", range.begin, range.end, replacement)), source.path,
                line, static_cast<std::int64_t>(range.begin), static_cast<std::int64_t>(range.end), mutator,
                BytesAsText(replacement), fixed ? Form::kRebuild : form, context.function, context.device, launch,
                context.in_constexpr});
}

std::optional<Binary> BinaryOf(const Visited& in, CXCursor cursor) {
  const bool built_in = IsAny(cursor.kind, {CXCursor_BinaryOperator, CXCursor_CompoundAssignOperator});
  if (!built_in && cursor.kind != CXCursor_CallExpr) return std::nullopt;
  const Cursors parts = Children(cursor);
  if (parts.size() != (built_in ? 2 : 3)) return std::nullopt;
  const Range left = in.RangeOf(parts.front()), right = in.RangeOf(parts.back());
  if (!left || !right || left.end > right.begin) return std::nullopt;
  const Range token = Trimmed(*in.source, {left.end, right.begin});
  const std::string spelling = in.source->blanked.substr(token.begin, token.end - token.begin);
  const bool written =
      built_in ? spelling == Take(clang_getBinaryOperatorKindSpelling(clang_getCursorBinaryOperatorKind(cursor)))
               : token && in.RangeOf(parts[1]).begin == token.begin && in.RangeOf(parts[1]).end == token.end;
  return written ? std::optional(Binary{parts.front(), parts.back(), token, spelling}) : std::nullopt;
}

}  // namespace assay::mutgen
