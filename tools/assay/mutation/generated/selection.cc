#include "tools/assay/mutation/generated/selection.h"

#include <algorithm>
#include <ranges>

#include "tools/assay/mutation/generated/files_to_mutate.h"
#include "tools/assay/mutation/generated/language.h"
#include "tools/assay/mutation/generated/store_sites.h"

namespace assay {
namespace {

Strings FilesOf(const Language& language, Strings files) {
  std::erase_if(files, [&](const std::string& path) { return !language.owns(path); });
  return files;
}

class Selector {
 public:
  Selector(const Context& context, const Workspace& workspace, const SiteChoice& choice)
      : context_(context), workspace_(workspace), choice_(choice) {}

  Selection Select(const Gates& gates, bool fresh) {
    for (const std::string& name : choice_.operators) {
      if (!Has(OperatorNames(), name)) {
        throw Refused(Unknown("operator", name, OperatorNames()));
      }
    }
    const Strings files = choice_.plan_file ? ReadPlan() : List(gates, fresh);
    KeepFiles(files);
    AddUnread(plan_, changed_);
    std::erase_if(plan_.sites, [&](const Site& site) { return !IsChosen(site); });
    const ChangedLines without_own_site = choice_.since ? KeepChanged(plan_, changed_) : ChangedLines();
    RequireIds();
    RemarkOnFiles();
    selection_.excused = TakeEquivalent(plan_);
    selection_.of_a_change = choice_.since.has_value();
    if (choice_.since) {
      selection_.spares = KeepOneALine(plan_.sites, changed_);
    }
    RemarkOnChangedLines(without_own_site);
    if (choice_.sample) {
      KeepSample(plan_.sites, *choice_.sample, choice_.seed.value_or(0));
    }
    return std::move(selection_);
  }

 private:
  // Under --since, only those that have changed.
  Strings FilesOfInterest(const Strings& candidates) {
    if (!choice_.since) {
      return candidates;
    }
    changed_ = LinesChangedSince(workspace_, context_.snapshot, *choice_.since, candidates);
    const auto paths = std::views::keys(changed_);
    return {paths.begin(), paths.end()};
  }

  Strings List(const Gates& gates, bool fresh) {
    const ChosenFiles chosen = FilesToMutate(workspace_, context_.snapshot, choice_.paths);
    RemarkOnOtherLanguages(chosen.passed_over);
    const Strings files = FilesOfInterest(chosen.files);
    std::string listing;
    for (const Language& language : Languages()) {
      if (const Strings own = FilesOf(language, files); !own.empty()) {
        listing += language.list({context_, workspace_.root(), gates, own, FilesOf(language, chosen.files), fresh});
      }
    }
    plan_ = ParsePlan(listing, "the listing", workspace_, context_.snapshot);
    return files;
  }

  void RemarkOnOtherLanguages(const Strings& passed_over) const {
    for (const Language& language : Languages()) {
      if (const Strings own = FilesOf(language, passed_over); !own.empty()) {
        context_.remark(Printable(fmt::format(
            "no mutant for {} of {}, such as {}; name them, or add \"*{}\" to `[mutants] sources`",
            Count(std::ssize(own), "file"), language.name, own.front(), fs::path(own.front()).extension().native())));
      }
    }
  }

  Strings ReadPlan() {
    const std::string& name = *choice_.plan_file;
    plan_ = ParsePlan(ReadText(name, kMaxPlanBytes), name, workspace_, context_.snapshot);
    if (std::ranges::any_of(plan_.sites, IsStoreSite)) {
      throw Refused(Printable(name) + " is a plan of --sensitivity; write it again with --generate");
    }
    if (choice_.paths.empty() && !choice_.since) {
      const auto paths = std::views::keys(plan_.files);
      return {paths.begin(), paths.end()};
    }
    const Strings files = FilesOfInterest(FilesToMutate(workspace_, context_.snapshot, choice_.paths).files);
    if (!choice_.since) {
      RequirePathsInPlan();
    }
    for (const std::string& file : std::views::keys(changed_)) {
      if (!plan_.files.contains(file)) {
        throw Refused(
            Printable(fmt::format("{} has changed, and {} lacks it; remove the plan and write it again", file, name)));
      }
    }
    return files;
  }

  void RequirePathsInPlan() const {
    for (const std::string& path : choice_.paths) {
      const Strings files = FilesToMutate(workspace_, context_.snapshot, {path}).files;
      if (std::ranges::none_of(files, [&](const std::string& file) { return plan_.files.contains(file); })) {
        throw Refused(Printable(
            fmt::format("{} has nothing of {}; remove the plan and write it again", *choice_.plan_file, path)));
      }
    }
  }

  void KeepFiles(const Strings& files) {
    const NameSet wanted(files.begin(), files.end());
    std::erase_if(plan_.files, [&](const auto& item) { return !wanted.contains(item.first); });
    std::erase_if(plan_.sites, [&](const Site& site) { return !wanted.contains(site.file); });
  }

  bool IsChosen(const Site& site) const {
    const bool of_an_operator =
        choice_.operators.empty() || site.mutator == kUnread || Has(choice_.operators, site.mutator);
    const bool of_an_id = choice_.ids.empty() || Has(choice_.ids, site.mutant);
    const bool of_a_form = !choice_.switchable || site.form != Form::kRebuild;
    return of_an_operator && of_an_id && of_a_form;
  }

  void RequireIds() const {
    for (const std::string& id : choice_.ids) {
      if (std::ranges::count(plan_.sites, id, &Site::mutant) == 0) {
        throw Refused(fmt::format("no chosen site has the id '{}'; --list shows them", Printable(id)));
      }
    }
  }

  void RemarkOnFiles() const {
    std::map<std::string_view, std::int64_t> unread;  // By parser.
    for (const auto& [path, file] : plan_.files) {
      if (!file.record.problem.empty()) {
        context_.remark(path + " may lack sites: " + Cut(file.record.problem, 300));
      }
      unread[LanguageOf(path).parser] += std::ssize(file.record.unread);
    }
    for (const auto& [parser, lines] : unread) {
      if (!choice_.since && lines > 0) {
        context_.remark(fmt::format("no mutant for {} that {} did not read; --list --json names them",
                                    Count(lines, "line"), parser));
      }
    }
  }

  void RemarkOnChangedLines(const ChangedLines& without_own_site) const {
    if (const Strings bare = LinesOutsideSites(plan_, without_own_site); !bare.empty()) {
      context_.remark(fmt::format("no mutant for {}: {}", Count(std::ssize(bare), "changed line"), Join(bare)));
    }
    std::map<std::string_view, Strings> unread;  // By parser.
    for (const Site& site : plan_.sites) {
      if (site.mutator == kUnread) {
        unread[LanguageOf(site.file).parser].push_back(fmt::format("{}:{}", site.file, site.line));
      }
    }
    for (const auto& [parser, lines] : unread) {
      context_.remark(
          fmt::format("{} did not read {}: {}", parser, Count(std::ssize(lines), "changed line"), Join(lines)));
    }
  }

  const Context& context_;
  const Workspace& workspace_;
  const SiteChoice& choice_;
  Selection selection_;
  Plan& plan_ = selection_.plan;
  ChangedLines changed_;
};

}  // namespace

std::string SiteChoice::Text(const Workspace& workspace) const {
  Strings words;
  for (const std::string& path : paths) {
    words.push_back(workspace.PathOf(path).value_or("."));
  }
  if (since) {
    words.push_back("--since " + *since);
  }
  if (plan_file) {
    words.push_back("--run-plan " + fs::path(*plan_file).filename().string());
  }
  for (const std::string& name : operators) {
    words.push_back("--operator " + name);
  }
  for (const std::string& id : ids) {
    words.push_back("--id " + id);
  }
  if (switchable) {
    words.emplace_back("--switchable");
  }
  if (sample) {
    words.push_back(fmt::format("--sample {} --seed {}", *sample, seed.value_or(0)));
  }
  return Join(words, " ");
}

void Selection::RequireMutants() const {
  if (!plan.sites.empty() || of_a_change) {
    return;
  }
  const bool unparsed =
      std::ranges::any_of(plan.files, [](const auto& item) { return !item.second.record.problem.empty(); });
  if (unparsed || excused.empty()) {
    throw NotMeasured("no mutant was found in " + Count(std::ssize(plan.files), "file"));
  }
}

Selection SelectSites(const Context& context, const Workspace& workspace, const SiteChoice& choice, const Gates& gates,
                      bool fresh) {
  return Selector(context, workspace, choice).Select(gates, fresh);
}

}  // namespace assay
