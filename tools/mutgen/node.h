// An expression as an operator sees it: its text, its place in the code, and a way to offer another text for it.
#pragma once

#include <map>
#include <set>

#include "records/generated_kinds.h"
#include "tools/assay/mutation/generated/code.h"
#include "tools/mutgen/reading.h"

namespace assay::mutgen {

using records::Form;

// What one unit, or several, showed of a file.
struct Found {
  std::map<std::string, records::MutantSite> sites;  // By id.
  std::set<std::size_t> in_macros;
  std::string problem;
  Reading reading;

  // A site that several expansions or units show can switch only if it can in each.
  void Add(const records::MutantSite& site);
  void Add(const Found& other);
};

struct Source {
  Source(std::string its_path, std::string its_text) : path(std::move(its_path)), text(std::move(its_text)) {}
  Source(const Source&) = delete;

  std::string path, text, blanked = Blanked(text);
  Lines lines{text};
};

struct Range {
  std::size_t begin = 0, end = 0;
  explicit operator bool() const { return begin < end; }
};
bool IsInAny(Range range, const std::vector<Range>& others);

// A file as one unit has it.
struct Visited {
  const Source* source;
  CXFile file;
  Found found;
  bool is_cuda = false;
  bool lists_stores = false;          // In the place of mutants.
  std::vector<Range> launch_choices;  // In the functions that have been entered.

  // Empty unless the cursor's text is in this file, with its brackets closed.
  Range RangeOf(CXCursor cursor) const;
};

// What holds for everything below a cursor.
struct Context {
  std::string function;
  Range opening;  // The first brace of its function's body, if that is written in the file.
  CXType returns{};
  bool device = false;
  bool fixed = true;          // The compiler may need its value, or its text is not all of it: it cannot switch.
  bool in_constexpr = false;  // The compiler may evaluate its function, or leave that to run time.
  bool in_loop = false;
  bool braced = false;
  bool fragment = false;  // Its file is included inside a class or a function, where no switch can be declared.
};

enum class Role { kOther, kStatement, kCondition, kReturned };

struct Node {
  Visited& in;
  CXCursor cursor, parent;
  Cursors children;
  Range range;
  Role role;
  const Context& context;

  std::string Text(Range part) const { return in.source->text.substr(part.begin, part.end - part.begin); }
  std::string Text() const { return Text(range); }
  std::string_view Code(Range part) const {
    return std::string_view(in.source->blanked).substr(part.begin, part.end - part.begin);
  }

  // An expression inside this one, for an operator to offer another text for.
  Node At(CXCursor part) const { return {in, part, cursor, Children(part), in.RangeOf(part), Role::kOther, context}; }

  // Whether it is all of a variable's first value. The variable is then its parent.
  bool Initializes() const;

  // The whole text, with `part` of it replaced.
  std::string With(Range part, std::string_view text) const;

  // For a call, the last name before its arguments; else empty.
  std::string Callee() const;

  // The pieces between the commas of a list that starts at `from`, and ends at `closer` outside any brackets.
  std::vector<Range> List(std::size_t from, std::string_view closer) const;

  void Offer(const char* mutator, const std::string& replacement, Form form = Form::kValue) const;
};

// A binary operator, built in or overloaded, whose token stands between its operands in the file.
struct Binary {
  CXCursor left, right;
  Range token;
  std::string spelling;
};
std::optional<Binary> BinaryOf(const Visited& in, CXCursor cursor);

// An operator is one file and one row in the table in walk.cc.
void SwapBinary(const Node& node);
void NegateCondition(const Node& node);
void DropStatement(const Node& node);
void ChangeReturn(const Node& node);
void DropCudaCall(const Node& node);
void MakeAtomicPlain(const Node& node);
void ChangeIndex(const Node& node);
void ShortenGrid(const Node& node);
void NarrowShuffle(const Node& node);
void NarrowFloat(const Node& node);
void NarrowIndex(const Node& node);
void DropGuard(const Node& node);
void DropEpsilon(const Node& node);

}  // namespace assay::mutgen
