#include "tools/assay/sandbox/ledger.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "tools/assay/sandbox/programs.h"
#include "tools/assay/tree/build_files.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

// Between the last write to a file and the rename or chmod that ends its saving.
constexpr std::int64_t kSavingNs = 50'000'000;

bool IsPlainlyWritten(const FileStat& stat) { return stat.ctime_ns - stat.mtime_ns < kSavingNs; }

void Touch(const fs::path& file) {
  if (futimens(Open(file, O_WRONLY | O_CREAT).get(), nullptr) != 0) {
    ThrowErrno("touch", file);
  }
}

// Equal for a file before and after a rename.
std::string Identity(std::string_view id, std::string_view stat) {
  return fmt::format("{} {}", id, stat.substr(0, stat.rfind(':')));
}

}  // namespace

Ledger::Ledger(const Workspace& workspace, const Snapshot& snapshot, std::vector<fs::path> outside)
    : workspace_(workspace), snapshot_(snapshot), outside_(std::move(outside)) {
  const std::string text = ReadIfPresent(workspace.state() / "ledger");
  const std::vector<std::string_view> fields = Split(text, '\0');
  for (std::size_t i = 0; i + 2 < fields.size(); i += 3) {
    seen_.insert_or_assign(seen_.end(), std::string(fields[i]),
                           Seen{std::string(fields[i + 1]), std::string(fields[i + 2])});
  }
  FindHidden();
}

std::int64_t Ledger::Stamp(const char* name) const {
  return Stat(workspace_.state() / name).value_or(FileStat()).mtime_ns;
}

void Ledger::FindHidden() {
  NameSet renamed;
  for (const auto& [path, seen] : seen_) {
    if (!snapshot_.files.contains(path)) {
      renamed.insert(Identity(seen.id, seen.stat));
    }
  }
  for (const auto& [path, file] : snapshot_.files) {
    Seen& seen = seen_[path];
    if (seen.id == file.raw_id && seen.stat == file.stat.Text()) {
      continue;
    }
    const bool hidden = IsHidden(path, seen, renamed);
    if (hidden) {
      hidden_.push_back(path);
    }
    seen = {hidden ? "hidden" : file.raw_id, file.stat.Text()};
    changed_ = true;
  }
}

bool Ledger::IsHidden(const std::string& path, const Seen& seen, const NameSet& renamed) {
  const DiskFile& file = snapshot_.files.at(path);
  const FileStat& stat = file.stat;
  // A link's own time is not what a build tool reads.
  const std::int64_t mtime = stat.link() ? Stat(workspace_.root() / path).value_or(stat).mtime_ns : stat.mtime_ns;
  const bool has_new_content = !seen.id.empty() && seen.id != file.raw_id;
  if (has_new_content) {
    const bool plain = mtime > built_ns_ && mtime == stat.mtime_ns && IsPlainlyWritten(stat);
    return !plain && MadeBetween(mtime, std::max(stat.ctime_ns, built_ns_), true);
  }
  if (IsPlainlyWritten(stat) || renamed.contains(Identity(file.raw_id, stat.Text()))) {
    return false;
  }
  return MadeBetween(std::max(mtime, ended_ns_) + 1, stat.ctime_ns, false);  // Other content, built by hand?
}

bool Ledger::MadeBetween(std::int64_t from_ns, std::int64_t to_ns, bool copies_too) {
  if (!made_) {
    made_.emplace();
    const Strings redirections = workspace_.Redirections();
    const auto visit = [&](const std::string& path, const FileStat& stat) {
      if (IsOwnPath(path) || path == ".git" || path.ends_with("/.git") || path.ends_with("__pycache__")) {
        return false;
      }
      if (stat.regular() && !snapshot_.files.contains(path) && !Has(snapshot_.written, path) &&
          !Has(redirections, path)) {
        made_->push_back(stat.mtime_ns);
        if (IsPlainlyWritten(stat)) {
          made_here_.push_back(stat.mtime_ns);
        }
      }
      return true;
    };
    Walk(workspace_.root(), visit);
    for (const fs::path& folder : outside_) {
      Walk(folder, visit);
    }
    std::ranges::sort(*made_);
    std::ranges::sort(made_here_);
  }
  const std::vector<std::int64_t>& times = copies_too ? *made_ : made_here_;
  const auto first = std::ranges::lower_bound(times, from_ns);
  return first != times.end() && *first <= to_ns;
}

void Ledger::RequireVisible(const Gate& gate) const {
  if (hidden_.empty()) {
    return;
  }
  const Inputs inputs(workspace_.config(), gate);
  Strings paths, quoted;
  for (const std::string& path : hidden_) {
    const Entry* entry = snapshot_.Holder(path);
    if (entry == nullptr || !inputs.Has(*entry)) {
      continue;
    }
    paths.push_back(path);
    quoted.push_back(ShellQuote(path));
  }
  if (paths.empty()) {
    return;
  }
  throw NotMeasured(fmt::format(
      "{} changed without a newer mtime, so the build would miss it; {}, or use --clean", Some(paths),
      paths.size() <= 3 ? "run `touch " + Join(quoted, " ") + "`" : "touch them or remove the build folder"));
}

// A hash of the build command and of the build files that it seems to use.
std::string Ledger::RecipeOf(const Gate& gate) {
  if (!build_files_) {
    const auto may_be_used = [](const Entry& entry) { return entry.path.ends_with(".sh") || IsBuildFile(entry.path); };
    std::ranges::copy_if(snapshot_.tree, std::back_inserter(build_files_.emplace()), may_be_used);
  }
  std::string recipe = gate.build.Text();
  const Strings words = gate.build.Words({});
  for (const Entry& entry : *build_files_) {
    const bool script = entry.path.ends_with(".sh") && (Has(words, entry.path) || Has(words, "./" + entry.path));
    const std::string folder = fs::path(entry.path).parent_path();
    const bool in_use = folder.empty() || Has(words, folder) || Has(words, entry.path) || entry.path.ends_with(".mk");
    if (script || (in_use && IsBuildFile(entry.path))) {
      AppendEntry(recipe, entry);
    }
  }
  return Sha256(recipe);
}

void Ledger::RequireRemade(const Gate& gate, const std::vector<fs::path>& programs) {
  if (gate.build.empty() || Stat(workspace_.root() / "Cargo.toml")) {
    return;
  }
  for (const fs::path& program : programs) {
    if (BuildFolderOf(program)) {
      continue;
    }
    const std::string key = fmt::format("/{}{}", gate.name, program.native());
    const Seen now{RecipeOf(gate), Stat(program).value_or(FileStat()).Text()};
    Seen& seen = seen_[key];
    if (seen.stat != now.stat) {
      seen = now;
      Append(workspace_.state() / "ledger", key + '\0' + now.id + '\0' + now.stat + '\0');  // The last entry counts.
    } else if (seen.id != now.id) {
      const std::string name = Within(workspace_.root(), program).value_or(program);
      throw NotMeasured(fmt::format("the build changed and did not make {} again; remove it (rm {}), or use --clean",
                                    name, ShellQuote(name)));
    }
  }
}

void Ledger::NoteBuilt() {
  Touch(workspace_.state() / "built");
  if (!std::exchange(changed_, false)) {
    return;
  }
  std::string text;
  for (const auto& [path, seen] : seen_) {
    text += path + '\0' + seen.id + '\0' + seen.stat + '\0';
  }
  WriteAtomic(workspace_.state() / "ledger", text);
}

void Ledger::NoteEnded(const Workspace& workspace) { Touch(workspace.state() / "ended"); }

}  // namespace assay
