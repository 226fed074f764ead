#include "tools/assay/mutation/curated/patch.h"

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/runners/test_patterns.h"

namespace assay {
namespace {

// A comma inside brackets belongs to a test's parameters.
void AddNames(std::string_view list, Strings& names) {
  int depth = 0;
  std::string name;
  for (const char c : std::string(list) + ",") {
    depth += Contains("[(<", {&c, 1}) ? 1 : Contains("])>", {&c, 1}) && depth > 0 ? -1 : 0;
    if (c != ',' || depth > 0) {
      name += c;
    } else if (const std::string whole = std::exchange(name, ""); !Trim(whole).empty()) {
      names.emplace_back(Trim(whole));
    }
  }
  if (!name.empty()) {
    names.emplace_back(Trim(name, " ,"));
  }
}

// `key` is that of the line before, which an indented line continues.
void ReadHeaderLine(std::string_view line, int number, std::string& key, Patch& patch) {
  std::string_view value = Trim(line);
  if (value.empty() || value.starts_with('#')) {
    return;
  }
  if (key.empty() || !Contains(" \t", line.substr(0, 1))) {
    key = Trim(value.substr(0, value.find(':')));
    value = Trim(value.substr(std::min(value.find(':'), value.size() - 1) + 1));
  }
  if (key == "Defect") {
    patch.defect += (patch.defect.empty() ? "" : " ") + std::string(value);
  } else if (key == "Kills") {
    AddNames(value, patch.kills);
  } else if (key != "Gate") {
    throw Refused(Unknown("header", Cut(key, 60), {"Defect", "Gate", "Kills"}));
  } else if (patch.gate.empty()) {
    patch.gate = value;
    patch.gate_line = number;
  } else {
    throw Refused("a mutant has one gate");
  }
}

bool StartsDiff(std::string_view line) { return line.starts_with("diff ") || line.starts_with("--- "); }

}  // namespace

Patch ParsePatch(const Entry& entry, std::string_view text) {
  RefuseUtf16(text, entry.path);
  text = WithoutBom(text);
  Patch patch{fs::path(entry.path).stem(), entry.path, entry.id};
  int number = 0;
  try {
    if (patch.name.starts_with('.')) {
      throw Refused("a mutant's name must not start with a dot");
    }
    std::string key;
    while (!text.empty() && !StartsDiff(text)) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      ReadHeaderLine(line, ++number, key, patch);
    }
    if (patch.defect.empty() || patch.gate.empty()) {
      throw Refused("a mutant starts with a `Defect:` line and a `Gate:` line");
    }
    if (text.empty()) {
      throw Refused("no diff follows the header");
    }
  } catch (const Refused& error) {
    throw Refused(Printable(fmt::format("{}:{}: {}", entry.path, std::max(number, 1), error.what())));
  }
  patch.diff = text;
  return patch;
}

bool IsPatch(const Config& config, const Entry& entry) {
  return entry.path.ends_with(".patch") && !entry.submodule() && Within(config.mutants.dir, entry.path);
}

namespace {

std::vector<Patch> ByName(std::vector<Patch> patches) {
  std::ranges::stable_sort(patches, {}, &Patch::name);
  const auto twin = std::ranges::adjacent_find(patches, {}, &Patch::name);
  if (twin != patches.end()) {
    throw Refused(Printable(fmt::format("{} and {} have the same name", twin->path, std::next(twin)->path)));
  }
  return patches;
}

}  // namespace

std::vector<Patch> ReadPatches(const Workspace& workspace, const Snapshot& snapshot) {
  std::vector<Patch> patches;
  for (const Entry& entry : snapshot.tree) {
    if (IsPatch(workspace.config(), entry) && snapshot.files.contains(entry.path)) {
      patches.push_back(ParsePatch(entry, ReadFile(workspace.root() / entry.path, kMaxPatchBytes)));
    }
  }
  return ByName(std::move(patches));
}

std::vector<Patch> ReadPatches(const Git& git, const Config& config, const Tree& tree) {
  Tree entries;
  Strings ids;
  std::ranges::copy_if(tree, std::back_inserter(entries), [&](const Entry& entry) { return IsPatch(config, entry); });
  std::ranges::transform(entries, std::back_inserter(ids), &Entry::id);
  std::vector<Patch> patches;
  for (const std::optional<std::string>& text : git.Blobs(ids, kMaxPatchBytes)) {
    const Entry& entry = entries[patches.size()];
    if (!text) {
      throw Refused(fmt::format("{} is larger than the limit of {} MiB", Printable(entry.path), kMaxPatchBytes / kMiB));
    }
    patches.push_back(ParsePatch(entry, *text));
  }
  return ByName(std::move(patches));
}

void CheckPatchGates(const Config& config, const std::vector<Patch>& patches) {
  for (const Patch& patch : patches) {
    if (config.Find(patch.gate) == nullptr) {
      const std::string why = Unknown("gate", patch.gate, config.GateNames());
      throw Refused(Printable(fmt::format("{}:{}: {}", patch.path, patch.gate_line, why)));
    }
  }
}

Strings Unkilled(const Patch& patch, const Strings& failed) {
  const auto fell = [&](std::string_view name) {
    return name.empty() ||
           std::ranges::any_of(failed, [name](const std::string& test) { return NamesTest(name, test); });
  };
  Strings unkilled = patch.kills;
  std::erase_if(unkilled,
                [&](const std::string& item) { return fell(item) || std::ranges::all_of(Split(item, ' '), fell); });
  return unkilled;
}

std::function<bool(const Entry&)> TestFiles(const Config& config) {
  return [&config, tests = Globs(config.TestPatterns())](const Entry& entry) {
    const bool is_rust_module = !config.mutants.tests && fs::path(entry.path).filename() == "tests.rs";
    return (is_rust_module || tests.Matches(entry.path, entry.submodule())) && !IsPatch(config, entry) &&
           entry.path != kConfigName;
  };
}

}  // namespace assay
