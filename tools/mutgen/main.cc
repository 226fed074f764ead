// assay-mutgen lists the sites of generated mutants. `assay mutate --generate` runs it.
#include <deque>

#include "records/startup.h"
#include "tools/assay/base/hash.h"
#include "tools/assay/base/parallel.h"
#include "tools/mutgen/flags.h"
#include "tools/mutgen/libclang.h"
#include "tools/mutgen/walk.h"

namespace assay::mutgen {
namespace {

constexpr const char* kUsage =
    "usage: assay-mutgen [--stores] FOLDER FILE...\n"
    "Prints a mutant_source record and the mutant_site records of each FILE, as FOLDER/compile_commands.json compiles "
    "it.\nA FILE of - stands for the names on standard input, each ended by a NUL.\n"
    "With --stores, the sites are the stores of device code, and a header is read only where it is included.\n"
    "With --libclang alone, it prints which libclang it loads.\n\n"
    "Example:\n  assay-mutgen build src/add.cc";
constexpr std::size_t kMaxSourceBytes = 16 * kMiB;

// By real path, once for each time that the file was entered.
std::multimap<std::string, CXFile> Inclusions(CXTranslationUnit unit) {
  std::vector<CXFile> included;
  clang_getInclusions(
      unit,
      [](CXFile file, CXSourceLocation*, unsigned, CXClientData into) {
        static_cast<std::vector<CXFile>*>(into)->push_back(file);
      },
      &included);
  std::multimap<std::string, CXFile> by_path;
  for (CXFile file : included) by_path.emplace(fs::weakly_canonical(Take(clang_File_tryGetRealPathName(file))), file);
  return by_path;
}

class Lister {
 public:
  Lister(const fs::path& folder, const Strings& files, bool stores) : stores_(stores) {
    CXCompilationDatabase_Error error{};
    database_.reset(clang_CompilationDatabase_fromDirectory(folder.c_str(), &error));
    if (error != CXCompilationDatabase_NoError)
      throw Refused(fmt::format("{} is no compilation database", (folder / "compile_commands.json").string()));
    for (const std::string& file : files) sources_.emplace_back(file, ReadFile(file, kMaxSourceBytes));
  }

  // A header is read as the named units include it, and by itself only if none does.
  void List() {
    for (const bool headers : {false, true}) {
      std::vector<const Source*> units;
      for (const Source& source : sources_) {
        const bool is_skipped = headers && (stores_ || found_.contains(&source));
        if (IsHeader(source.path) == headers && !is_skipped) units.push_back(&source);
      }
      std::vector<Findings> each(units.size());
      ParallelFor(units.size(), Processors(), [&](std::size_t i, int) { each[i] = Read(*units[i]); });
      for (const Findings& findings : each) {
        for (const auto& [source, found] : findings) found_[source].Add(found);
      }
    }
    for (const Source& source : sources_) Print(source, found_[&source]);
  }

 private:
  using Findings = std::map<const Source*, Found>;

  // libclang gives a file that the database lacks the command of its nearest neighbour.
  std::set<Strings> Passes(const fs::path& file) const {
    const Owned<CXCompileCommands> commands(clang_CompilationDatabase_getCompileCommands(database_.get(), file.c_str()),
                                            clang_CompileCommands_dispose);
    std::set<Strings> passes;
    for (unsigned n = 0; n < clang_CompileCommands_getSize(commands.get()); ++n) {
      CXCompileCommand command = clang_CompileCommands_getCommand(commands.get(), n);
      Strings words;
      for (unsigned i = 0; i < clang_CompileCommand_getNumArgs(command); ++i)
        words.push_back(Take(clang_CompileCommand_getArg(command, i)));
      for (Strings& flags : ParserFlags(words, Take(clang_CompileCommand_getDirectory(command)), file, stubs_.path()))
        passes.insert(std::move(flags));
    }
    return passes;
  }

  // No pass can be spared: a macro may keep its arguments in one and drop them in another.
  Findings Read(const Source& main) const {
    const fs::path file = root_ / main.path;
    const std::set<Strings> passes = Passes(file);
    Findings all = {{&main, {.problem = passes.empty() ? "compile_commands.json is empty" : ""}}};
    for (const Strings& flags : passes) {
      std::vector<const char*> arguments;
      for (const std::string& flag : flags) arguments.push_back(flag.c_str());
      const Owned<CXIndex> index(clang_createIndex(0, 0), clang_disposeIndex);
      const Owned<CXTranslationUnit> unit(
          clang_parseTranslationUnit(index.get(), file.c_str(), arguments.data(), static_cast<int>(arguments.size()),
                                     nullptr, 0,
                                     CXTranslationUnit_KeepGoing | CXTranslationUnit_DetailedPreprocessingRecord),
          clang_disposeTranslationUnit);
      if (unit)
        Visit(unit.get(), Has(flags, "cuda"), all);
      else
        all[&main].Add({.problem = "libclang cannot read it"});
    }
    return all;
  }

  // An error anywhere in a unit may cost any of its files sites.
  void Visit(CXTranslationUnit unit, bool is_cuda, Findings& all) const {
    const std::multimap<std::string, CXFile> included = Inclusions(unit);
    const Errors errors = ErrorsOf(unit);
    std::vector<Visited> files;
    for (const Source& source : sources_) {
      if (const auto file = included.find(root_ / source.path); file != included.end())
        files.push_back({&source, file->second, {.problem = errors.first}, is_cuda, stores_});
    }
    WalkUnit(unit, files);
    for (Visited& each : files) {
      const Source* source = each.source;
      Found& found = each.found;
      found.reading =
          Reading(unit, each.file, *source, included.count(root_ / source->path), errors, found.problem.empty());
      all[source].Add(found);
    }
  }

  static void Print(const Source& source, const Found& found) {
    std::vector<std::int64_t> unread = UnreadCode(source, found.reading);
    const std::string problem = found.reading.Unharmed() ? "" : found.problem;
    for (const auto& [id, site] : found.sites) {
      if (!found.reading.HasError(site.line)) std::erase(unread, site.line);
    }
    fmt::print("{}\n", records::Write(records::MutantSource{source.path, Sha256(source.text), std::ssize(found.sites),
                                                            std::ssize(found.in_macros), problem, unread}));
    std::vector<const records::MutantSite*> sites;
    for (const auto& item : found.sites) sites.push_back(&item.second);
    std::ranges::stable_sort(sites, {}, [](const auto* site) { return std::pair(site->line, site->begin); });
    for (const records::MutantSite* site : sites) fmt::print("{}\n", records::Write(*site));
  }

  const bool stores_;
  const fs::path root_ = fs::current_path();  // Parsing may change the current folder.
  Owned<CXCompilationDatabase> database_{nullptr, clang_CompilationDatabase_dispose};
  TempFolder stubs_;
  std::deque<Source> sources_;
  Findings found_;
};

int Run(Strings arguments) {
  if (Has(arguments, "--help")) {
    fmt::print("{}\n", kUsage);
    return records::kExitPass;
  }
  if (arguments == Strings{"--libclang"}) {
    const Libclang& libclang = LoadLibclang();
    fmt::print("{} ({})\n", libclang.path, libclang.version);
    return records::kExitPass;
  }
  const bool stores = std::erase(arguments, "--stores") > 0;
  if (arguments.size() < 2) throw Refused(kUsage);
  LoadLibclang();
  Strings files;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string names = arguments[i] == "-" ? ReadFile("/dev/stdin") : arguments[i];
    for (const fs::path name : Split(names, '\0')) files.push_back(name.lexically_normal());
  }
  Lister(fs::absolute(arguments.front()), files, stores).List();
  return records::kExitPass;
}

}  // namespace
}  // namespace assay::mutgen

int main(int argc, char** argv) {
  return records::Main(argc, argv, records::KindsOf<records::MutantSource, records::MutantSite>(),
                       [&] { return assay::mutgen::Run({argv + 1, argv + argc}); });
}
