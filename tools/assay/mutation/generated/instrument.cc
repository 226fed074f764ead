#include "tools/assay/mutation/generated/instrument.h"

#include <algorithm>
#include <set>

#include "tools/assay/base/regex.h"

namespace assay {
namespace {

const char* SwitchMacro(const Site& site) {
  if (!site.in_constexpr) {
    return "ASSAY_ON";
  }
  return site.device ? "ASSAY_AT_RUN_TIME" : "ASSAY_AT_HOST_RUN_TIME";
}

std::string Opening(Slot slot, const Site& site) {
  const char* cast = site.form == Form::kStatement ? "(void)" : site.form == Form::kCondition ? "!!" : "";
  return fmt::format("({0}({1}) ? {2}({3}) : {2}(", SwitchMacro(site), slot, cast,
                     OnOneLine(TextAsBytes(site.replacement)).value_or(""));
}

// Ranges of one syntax tree nest. Those that end in one place close alike, or are the same range.
std::string Rewritten(const std::string& text, std::vector<Wrapping> wrappings) {
  std::ranges::stable_sort(wrappings, {}, [](const Wrapping& each) {
    return std::tuple(each.site->begin, -each.site->end, each.site->form);
  });
  std::map<std::int64_t, std::string> inserts;
  for (const Wrapping& each : wrappings) {
    inserts[each.site->end] += each.after;
  }
  for (const Wrapping& each : wrappings) {
    inserts[each.site->begin] += each.before;
  }
  std::string out;
  std::int64_t copied = 0;
  for (const auto& [at, insert] : inserts) {
    out.append(text, copied, at - copied).append(insert);
    copied = at;
  }
  return out.append(text, copied);
}

// A log names a file from the root, from a build folder, or from its own folder.
bool SameFile(std::string_view mentioned, const std::string& file) {
  const std::string path = fs::path(mentioned).lexically_normal();
  std::string_view tail = path;
  while (Consume(tail, "../")) {
  }
  return ("/" + path).ends_with("/" + file) || ("/" + file).ends_with(fmt::format("/{}", tail));
}

// A place that a compiler's message points at.
struct Mention {
  std::string file;
  std::int64_t line = 0;
  bool error = false;

  auto operator<=>(const Mention&) const = default;
};

std::set<Mention> Mentions(std::string_view log) {
  Regex colour("\x1b\\[[0-9;]*[mK]");
  Regex mention(R"(^(?:.*? from )?\s*([^:()]+)[:(](\d+)(?:[:,)].*?(\berror\b|$)))");
  std::set<Mention> mentions;
  for (const std::string_view raw : Split(log, '\n')) {
    std::string line(raw.substr(0, 1000));
    while (colour.Search(line)) {
      line = ReplaceAll(line, std::string(colour.Group(0)), "");
    }
    if (!mention.Search(line) || Contains(line, " warning")) {
      continue;
    }
    std::string_view number = mention.Group(2);
    mentions.insert({std::string(mention.Group(1)), ConsumeNumber(number).value_or(0), !mention.Group(3).empty()});
  }
  return mentions;
}

// From the best sign that a site is to blame to the worst. A mutated text stands on the first line of its site.
enum class Sign { kErrorAtStart, kErrorInside, kNoteInside, kErrorInFile, kNoteInFile };

Sign SignOf(const Mention& mention, const PlannedFile& file, const Site& site) {
  const std::int64_t first = file.lines.At(site.begin);
  const bool inside = first <= mention.line && mention.line <= file.lines.At(site.end - 1);
  if (!mention.error) {
    return inside ? Sign::kNoteInside : Sign::kNoteInFile;
  }
  if (mention.line == first) {
    return Sign::kErrorAtStart;
  }
  return inside ? Sign::kErrorInside : Sign::kErrorInFile;
}

// A compiler names only the first switch that stops a constant expression, so the others of its function go with it.
// If it names none, any switch in a constexpr function may be the one.
std::set<Slot> InConstantExpressions(const Switches& switches, const std::set<Slot>& named) {
  std::set<Slot> slots;
  for (const auto& [slot, site] : switches) {
    const auto shares_function = [&, &one = *site](Slot other) {
      return switches.at(other)->file == one.file && switches.at(other)->function == one.function;
    };
    if (site->in_constexpr && (named.empty() || std::ranges::any_of(named, shares_function))) {
      slots.insert(slot);
    }
  }
  return slots;
}

}  // namespace

Overlay Wrap(const Plan& plan, const Snapshot& snapshot, const std::vector<Wrapping>& wrappings,
             const std::string& prologue) {
  std::map<std::string, std::vector<Wrapping>> by_file;
  for (const Wrapping& each : wrappings) {
    by_file[each.site->file].push_back(each);
  }
  Overlay overlay;
  for (const auto& [path, own] : by_file) {
    overlay[path] = After(prologue, Rewritten(plan.files.at(path).text, own), snapshot.files.at(path));
  }
  return overlay;
}

Overlay Instrument(const Plan& plan, const Snapshot& snapshot, const Switches& switches, const std::string& prologue) {
  std::vector<Wrapping> wrappings;
  for (const auto& [slot, site] : switches) {
    wrappings.push_back({site, Opening(slot, *site), "))"});
  }
  return Wrap(plan, snapshot, wrappings, prologue);
}

OverlayFile After(const std::string& prologue, std::string_view text, const DiskFile& original) {
  return {original.stat.executable() ? kModeExecutable : kModeFile,
          prologue + std::string(prologue.empty() ? text : WithoutBom(text))};
}

std::vector<Slot> Blame(const Plan& plan, const Switches& switches, std::string_view log) {
  std::map<Sign, std::set<Slot>> blamed;
  for (const Mention& mention : Mentions(log)) {
    for (const auto& [path, file] : plan.files) {
      if (!SameFile(mention.file, path)) {
        continue;
      }
      for (const auto& [slot, site] : switches) {
        if (site->file == path) {
          blamed[SignOf(mention, file, *site)].insert(slot);
        }
      }
    }
  }
  const bool names_a_site = !blamed.empty() && blamed.begin()->first <= Sign::kNoteInside;
  std::set<Slot> best = blamed.empty() ? std::set<Slot>() : blamed.begin()->second;
  std::set<Slot> evaluated = InConstantExpressions(switches, names_a_site ? best : std::set<Slot>());
  if (!names_a_site && !evaluated.empty()) {
    best.clear();
  }
  best.merge(evaluated);
  return {best.begin(), best.end()};
}

}  // namespace assay
