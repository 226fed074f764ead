#include "tools/assay/source/rust.h"

#include <algorithm>
#include <filesystem>
#include <map>

namespace assay {
namespace {

// Whether a `cfg` condition implies `test`.
bool NeedsTest(const Tokens& tokens, Span condition) {
  const std::vector<Span> parts = tokens.Arguments(condition.first + 1);
  const auto needs_test = [&](Span part) { return NeedsTest(tokens, part); };
  if (tokens.IsAny(condition.first, {"cfg", "all"})) {
    return std::ranges::any_of(parts, needs_test);
  }
  if (tokens.Is(condition.first, "any")) {
    return !parts.empty() && std::ranges::all_of(parts, needs_test);
  }
  return condition.size() == 1 && tokens.Is(condition.first, "test");
}

bool DeclaresTest(const Tokens& tokens, Span attribute) {
  const std::string_view name = tokens[tokens.Find(attribute, {"(", "="}) - 1].text;
  return name.ends_with("_test") ||
         IsAmong(name, {"test", "rstest", "test_case", "test_matrix", "quickcheck", "proptest"});
}

void Classify(const Tokens& tokens, RustItem& item) {
  for (const Span attribute : item.attributes) {
    item.is_test = item.is_test || (item.keyword == "fn" && DeclaresTest(tokens, attribute));
    item.for_tests =
        item.for_tests || item.is_test || (tokens.Is(attribute.first, "cfg") && NeedsTest(tokens, attribute));
  }
}

// After `pub(crate)`, `async`, `extern "C"` and the like.
std::size_t KeywordOf(const Tokens& tokens, std::size_t at) {
  while (tokens[at].string() || tokens.IsAny(at, {"pub", "(", "async", "unsafe", "extern", "default"})) {
    at = tokens.Next(at);
  }
  const bool qualifies_function = tokens.Is(at, "const") && tokens.IsAny(at + 1, {"fn", "unsafe", "async", "extern"});
  return qualifies_function ? at + 1 + (tokens.Is(at + 1, "fn") ? 0 : 1) : at;
}

void ReadBody(const Tokens& tokens, Span body, RustItem& parent);

RustItem ReadItem(const Tokens& tokens, Span rest) {
  RustItem item;
  std::size_t at = rest.first;
  for (; tokens.Is(at, "#") && tokens.Is(at + 1, "["); at = tokens.Next(at + 1)) {
    item.attributes.push_back(tokens.Inside(at + 1));
  }
  const std::size_t keyword = KeywordOf(tokens, at);
  const bool has_value = tokens.IsAny(keyword, {"const", "static", "use", "type"});
  const std::size_t last = has_value ? tokens.Find({at, rest.end}, {";"}) : tokens.Find({at, rest.end}, {";", "{"});
  item.header = {at, last};
  item.span = {rest.first, std::min(tokens.Next(last), rest.end)};
  if (tokens.IsAny(keyword, {"fn", "mod"})) {
    item.keyword = tokens[keyword].text;
    item.name = tokens[keyword + 1].text;
  }
  if (tokens.Is(last, "{") && tokens[last].opens()) {
    item.body = last;
    if (!tokens.IsAny(keyword, {"fn", "struct", "enum", "union", "macro_rules"})) {
      ReadBody(tokens, tokens.Inside(last), item);
    }
  }
  Classify(tokens, item);
  // A macro such as `proptest!` that holds only tests goes with them.
  const bool is_macro = tokens.Is(last - 1, "!") && !item.items.empty();
  item.for_tests = item.for_tests || (is_macro && std::ranges::all_of(item.items, &RustItem::is_test));
  return item;
}

void ReadBody(const Tokens& tokens, Span body, RustItem& parent) {
  for (std::size_t at = body.first; at < body.end;) {
    if (tokens.Is(at, "#") && tokens.Is(at + 1, "!")) {
      parent.attributes.push_back(tokens.Inside(at + 2));
      at = tokens.Next(at + 2);
      continue;
    }
    at = parent.items.emplace_back(ReadItem(tokens, {at, body.end})).span.end;
  }
}

struct RustFile {
  explicit RustFile(std::string_view source)
      : text(source), tokens(source, Syntax::kRust), root(ReadRustItems(tokens)) {}

  std::size_t Offset(std::size_t at) const {
    return at < tokens.size() ? static_cast<std::size_t>(tokens[at].text.data() - text.data()) : text.size();
  }

  // A hash of the headers of an item and of those around it, which the same item has in another version of the file.
  std::size_t PlaceOf(const RustItem& item, std::size_t outer) const {
    const std::string header = item.keyword == "mod" ? item.name : Join(tokens.Words(item.header), " ");
    return std::hash<std::string>()(fmt::format("{} {}", outer, header));
  }

  // Calls `visit` with each outermost item that is for tests, and the place that it stands in.
  void VisitTests(const RustItem& item, std::size_t place,
                  const std::function<void(const RustItem&, std::size_t)>& visit) const {
    for (const RustItem& inner : item.items) {
      if (inner.for_tests || item.for_tests) {
        visit(inner, place);
      } else if (!inner.items.empty()) {
        VisitTests(inner, PlaceOf(inner, place), visit);
      }
    }
  }

  std::string_view text;
  Tokens tokens;
  RustItem root;
};

// Copies a file, and changes its tests on the way. Its other items keep their lines where they can.
class TestSwap {
 public:
  TestSwap(const RustFile& code, const RustFile& tests) : code_(code) {
    tests.VisitTests(tests.root, 0, [&](const RustItem& item, std::size_t place) {
      tests_[place].append(tests.tokens.Source(item.span)).append("\n");
    });
  }

  std::string Result() {
    Swap(code_.root, 0);
    return std::move(result_);
  }

 private:
  void CopyUpTo(std::size_t offset) {
    result_.append(code_.text.substr(copied_, offset - copied_));
    copied_ = offset;
  }

  // Its doc comments go with it: with no item after them they would not compile.
  void Drop(const RustItem& item) {
    const std::string_view previous = code_.tokens[item.span.first - 1].text;
    const std::size_t start = code_.Offset(item.span.first);
    const std::size_t gap = previous.empty() ? 0 : code_.Offset(item.span.first - 1) + previous.size();
    const std::string_view comments = code_.text.substr(gap, start - gap);
    const bool documented = Contains(comments, "///") || Contains(comments, "/**");
    CopyUpTo(documented ? gap : start);
    const std::size_t end = start + code_.tokens.Source(item.span).size();
    result_.append(static_cast<std::size_t>(std::ranges::count(code_.text.substr(copied_, end - copied_), '\n')), '\n');
    copied_ = end;
  }

  void Swap(const RustItem& container, std::size_t place) {
    for (const RustItem& item : container.items) {
      if (item.for_tests || container.for_tests) {
        Drop(item);
      } else if (item.body != kNoToken) {
        Swap(item, code_.PlaceOf(item, place));
      }
    }
    CopyUpTo(code_.Offset(code_.tokens[container.body].closer));
    if (const auto found = tests_.extract(place)) {
      result_.append("\n").append(found.mapped());
    }
  }

  const RustFile& code_;
  std::map<std::size_t, std::string> tests_;  // By place.
  std::string result_;
  std::size_t copied_ = 0;
};

void AddTestNames(const RustItem& item, NameSet& names) {
  if (item.is_test) {
    names.insert(item.name);
  }
  for (const RustItem& inner : item.items) {
    AddTestNames(inner, names);
  }
}

using Path = std::filesystem::path;

// `folder` holds the modules that `parent` declares, and a `#[path]` starts from `origin`.
void AddTestModules(const Tokens& tokens, const RustItem& parent, const Path& folder, const Path& origin,
                    Strings& paths) {
  for (const RustItem& item : parent.items) {
    if (item.keyword != "mod") {
      continue;
    }
    const Path own = folder / item.name;
    if (!item.for_tests) {
      AddTestModules(tokens, item, own, own, paths);
      continue;
    }
    paths.push_back(own.native() + "/");
    const auto path = std::ranges::find_if(item.attributes, [&](Span span) { return tokens.Is(span.first, "path"); });
    if (path != item.attributes.end()) {
      paths.push_back((origin / tokens[path->end - 1].Unquoted()).lexically_normal());
    } else if (item.IsModuleInAnotherFile()) {
      paths.push_back(own.native() + ".rs");
    }
  }
}

}  // namespace

RustItem ReadRustItems(const Tokens& tokens) {
  RustItem file{.span = tokens.All()};
  ReadBody(tokens, tokens.All(), file);
  Classify(tokens, file);
  return file;
}

std::string RustTestCode(std::string_view text) {
  const RustFile file(text);
  std::string code;
  file.VisitTests(file.root, 0, [&](const RustItem& item, std::size_t) {
    for (std::size_t at = item.span.first; at < item.span.end; ++at) {
      code.append(file.tokens[at].text).append(" ");
    }
  });
  return ReplaceAll(std::move(code), "\r\n", "\n");
}

NameSet RustTestNames(std::string_view text) {
  NameSet names;
  AddTestNames(RustFile(text).root, names);
  return names;
}

std::string WithRustTests(std::string_view code, std::string_view tests) {
  const RustFile code_file(code);
  return TestSwap(code_file, RustFile(tests)).Result();
}

Strings RustTestModules(const std::string& path, std::string_view text) {
  const RustFile file(text);
  const Path origin = Path(path).parent_path();
  const bool owns_folder = IsAmong(Path(path).filename().native(), {"lib.rs", "main.rs", "mod.rs"});
  Strings paths;
  AddTestModules(file.tokens, file.root, owns_folder ? origin : origin / Path(path).stem(), origin, paths);
  return paths;
}

}  // namespace assay
