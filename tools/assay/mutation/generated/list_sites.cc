#include "tools/assay/mutation/generated/list_sites.h"

#include <ranges>

#include "tools/assay/base/companions.h"
#include "tools/assay/mutation/generated/databases.h"
#include "tools/assay/mutation/generated/plan.h"

namespace assay {
namespace {

fs::path FindMutgen() {
  if (const std::optional<fs::path> found = FindCompanion("assay-mutgen")) {
    return *found;
  }
  throw NotMeasured(
      "assay-mutgen is not installed; build assay with libclang 19, or bring a --plan file from a host that has it");
}

std::string RunMutgen(const fs::path& mutgen, const fs::path& root, const Databases& databases, const Strings& files,
                      ListedSites what) {
  const TempFolder folder;
  WriteAtomic(folder.path() / kDatabaseName, JoinDatabases(databases));
  Strings argv = {mutgen, folder.path(), "-"};
  if (what == ListedSites::kStores) {
    argv.emplace_back("--stores");
  }
  const Captured listed = Capture({.argv = argv, .cwd = root, .input = Join(files, std::string_view("\0", 1))});
  if (listed.code == 0) {
    return listed.out;
  }
  const auto paths = std::views::keys(databases);
  const std::string error = ReplaceAll(listed.err, (folder.path() / kDatabaseName).native(),
                                       Join(Strings(paths.begin(), paths.end()), " or "));
  const std::string why =
      fmt::format("listing the sites failed with exit code {}: {}", listed.code, Printable(Cut(Trim(error), 600)));
  if (listed.code == records::kExitRefused) {
    throw Refused(why);
  }
  throw NotMeasured(why);
}

}  // namespace

std::string ListSites(const Context& context, const fs::path& root, const Strings& files, const Gates& gates,
                      bool fresh, ListedSites what) {
  if (files.empty()) {
    return "";
  }
  const Databases in_tree = DatabasesInTree(context, root, gates);
  const fs::path mutgen = FindMutgen();

  Hasher inputs;
  inputs.Add(Stat(mutgen).value().Text()).Add(JoinDatabases(in_tree)).Add(Join(files));
  for (const Gate* gate : in_tree.empty() ? gates : Gates()) {
    inputs.Add(BuildIdentity(*gate));
  }
  for (const auto& [path, file] : context.snapshot.files) {
    inputs.Add(path + file.raw_id);
  }
  const std::string key = inputs.Hex();
  const fs::path kept = GeneratedFolder(context.store.state()) / (what == ListedSites::kStores ? "stores" : "listing");
  if (const std::string last = ReadIfPresent(kept); !fresh && last.starts_with(key)) {
    return last.substr(key.size());
  }

  const BuiltCopy built = in_tree.empty() ? BuildForDatabases(context, root, gates) : BuiltCopy{nullptr, root, in_tree};
  context.activity("listing the sites of " + Count(std::ssize(files), "file"));
  const std::string listing = RunMutgen(mutgen, built.root, built.databases, files, what);
  if (!built.failure.empty()) {
    context.remark("some sites may be missing: " + built.failure);
    return listing;
  }
  WriteAtomic(kept, key + listing);
  return listing;
}

}  // namespace assay
