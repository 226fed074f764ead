// assay-mutgen lists the sites of generated mutants. `assay mutate --generate` runs it.
#include <clang-c/CXCompilationDatabase.h>

#include <deque>
#include <memory>

#include "records/startup.h"
#include "tools/assay/base/hash.h"
#include "tools/assay/base/parallel.h"
#include "tools/mutgen/flags.h"
#include "tools/mutgen/walk.h"

namespace assay::mutgen {
namespace {

constexpr const char* kUsage =
    "usage: assay-mutgen FOLDER FILE...\n"
    "Prints a mutant_source record and the mutant_site records of each FILE, as FOLDER/compile_commands.json compiles "
    "it.\nA FILE of - stands for the names on standard input, each ended by a NUL.\n\n"
    "Example:\n  assay-mutgen build src/add.cc";
constexpr std::size_t kMaxSourceBytes = 16 * kMiB;

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

std::string FirstError(CXTranslationUnit unit) {
  for (unsigned i = 0; i < clang_getNumDiagnostics(unit); ++i) {
    const Owned<CXDiagnostic> diagnostic(clang_getDiagnostic(unit, i), clang_disposeDiagnostic);
    if (clang_getDiagnosticSeverity(diagnostic.get()) >= CXDiagnostic_Error)
      return Take(clang_formatDiagnostic(diagnostic.get(), CXDiagnostic_DisplaySourceLocation));
  }
  return "";
}

class Lister {
 public:
  Lister(const fs::path& folder, const Strings& files) {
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
        if (IsHeader(source.path) == headers && !(headers && found_.contains(&source))) units.push_back(&source);
      }
      std::vector<std::vector<Visited>> visits(units.size());
      ParallelFor(units.size(), Processors(), [&](std::size_t i, int) { visits[i] = Read(*units[i]); });
      for (const std::vector<Visited>& visit : visits) {
        for (const Visited& file : visit) found_[file.source].Add(file.found);
      }
    }
    for (const Source& source : sources_) Print(source, found_[&source]);
  }

 private:
  // libclang gives a file that the database lacks the command of its nearest neighbour.
  std::vector<Strings> Passes(const fs::path& file) const {
    const Owned<CXCompileCommands> commands(clang_CompilationDatabase_getCompileCommands(database_.get(), file.c_str()),
                                            clang_CompileCommands_dispose);
    if (clang_CompileCommands_getSize(commands.get()) == 0) return {};
    CXCompileCommand command = clang_CompileCommands_getCommand(commands.get(), 0);
    Strings words;
    for (unsigned i = 0; i < clang_CompileCommand_getNumArgs(command); ++i)
      words.push_back(Take(clang_CompileCommand_getArg(command, i)));
    return ParserFlags(words, Take(clang_CompileCommand_getDirectory(command)), file, stubs_.path());
  }

  std::vector<Visited> Read(const Source& main) const {
    const fs::path file = root_ / main.path;
    std::vector<Visited> all;
    std::string problem = "compile_commands.json is empty";
    for (const Strings& flags : Passes(file)) {
      const bool first = all.empty();
      if (!first && std::ranges::none_of(all, [](const Visited& in) { return DependsOnDevice(*in.source); })) break;
      std::vector<const char*> arguments;
      for (const std::string& flag : flags) arguments.push_back(flag.c_str());
      const Owned<CXIndex> index(clang_createIndex(0, 0), clang_disposeIndex);
      const Owned<CXTranslationUnit> unit(
          clang_parseTranslationUnit(index.get(), file.c_str(), arguments.data(), static_cast<int>(arguments.size()),
                                     nullptr, 0, CXTranslationUnit_KeepGoing),
          clang_disposeTranslationUnit);
      if (first) problem = unit ? FirstError(unit.get()) : "libclang cannot read it";
      if (!unit) break;
      std::vector<Visited> files = Included(unit.get());
      WalkUnit(unit.get(), files);
      all.insert(all.end(), files.begin(), files.end());
    }
    all.push_back({&main, nullptr, {.problem = problem}});
    return all;
  }

  // Whether the second pass could find more in it.
  static bool DependsOnDevice(const Source& source) {
    return Contains(source.blanked, "#if") &&
           (Contains(source.blanked, "__device__") || Contains(source.blanked, "__global__"));
  }

  std::vector<Visited> Included(CXTranslationUnit unit) const {
    std::vector<CXFile> included;
    clang_getInclusions(
        unit,
        [](CXFile file, CXSourceLocation*, unsigned, CXClientData into) {
          static_cast<std::vector<CXFile>*>(into)->push_back(file);
        },
        &included);
    std::map<std::string, CXFile> by_path;
    for (CXFile file : included) by_path[fs::weakly_canonical(Take(clang_File_tryGetRealPathName(file)))] = file;
    std::vector<Visited> files;
    for (const Source& source : sources_) {
      if (const auto file = by_path.find(root_ / source.path); file != by_path.end())
        files.push_back({&source, file->second});
    }
    return files;
  }

  static void Print(const Source& source, const Found& found) {
    fmt::print("{}\n", records::Write(records::MutantSource{source.path, Sha256(source.text), std::ssize(found.sites),
                                                            std::ssize(found.in_macros), found.problem}));
    std::vector<const records::MutantSite*> sites;
    for (const auto& item : found.sites) sites.push_back(&item.second);
    std::ranges::stable_sort(sites, {}, [](const auto* site) { return std::pair(site->line, site->begin); });
    for (const records::MutantSite* site : sites) fmt::print("{}\n", records::Write(*site));
  }

  const fs::path root_ = fs::current_path();  // Parsing may change the current folder.
  Owned<CXCompilationDatabase> database_{nullptr, clang_CompilationDatabase_dispose};
  TempFolder stubs_;
  std::deque<Source> sources_;
  std::map<const Source*, Found> found_;
};

int Run(const Strings& arguments) {
  if (Has(arguments, "--help")) {
    fmt::print("{}\n", kUsage);
    return records::kExitPass;
  }
  if (arguments.size() < 2) throw Refused(kUsage);
  Strings files;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string names = arguments[i] == "-" ? ReadFile("/dev/stdin") : arguments[i];
    for (const fs::path name : Split(names, '\0')) files.push_back(name.lexically_normal());
  }
  Lister(fs::absolute(arguments.front()), files).List();
  return records::kExitPass;
}

}  // namespace
}  // namespace assay::mutgen

int main(int argc, char** argv) {
  return records::Main(argc, argv, records::KindsOf<records::MutantSource, records::MutantSite>(),
                       [&] { return assay::mutgen::Run({argv + 1, argv + argc}); });
}
