#include "tools/assay/mutation/generated/python_sites.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "tools/assay/base/last_line.h"
#include "tools/assay/mutation/generated/language.h"
#include "tools/assay/runners/scripts.h"

namespace assay {
namespace {

using nlohmann::json;

constexpr std::size_t kMostSourceBytes = 16 * kMiB;

// The project's own environment comes first, since its code may be too new for the system's Python.
fs::path FindPython(const fs::path& root) {
  for (const std::string& word : Strings{".venv/bin/python3", "python3"}) {
    if (const std::optional<fs::path> found = FindProgram(word, CurrentEnv(), root)) {
      return *found;
    }
  }
  throw NotMeasured("python3 is not on PATH; it finds the sites of Python files");
}

json AskPython(const fs::path& root, const json& request) {
  const TempFolder folder;
  for (const char* part :
       {"disturb", "launch", "mutgen", "operators", "probes", "reach", "sites", "source", "triton"}) {
    const std::string name = fmt::format("python_{}.py", part);
    WriteAtomic(folder.path() / name, Script(name));
  }
  const Captured answer =
      Capture({.argv = {FindPython(root), "-ESB", folder.path() / "python_mutgen.py"}, .input = request.dump()});
  if (answer.code != 0 || !json::accept(answer.out)) {
    throw NotMeasured(fmt::format("finding the sites needs Python 3.8 or later, and failed with exit code {}: {}",
                                  answer.code, Printable(Cut(LastLineOf(answer.err), 600))));
  }
  return json::parse(answer.out);
}

Form FormNamed(const std::string& name) {
  const auto names = Names(Form());
  return static_cast<Form>(std::ranges::find(names, name) - names.begin());
}

Site SiteFrom(const json& found, const std::string& path, std::string_view text, const Lines& lines) {
  Site site{.file = path,
            .begin = found.at("begin"),
            .end = found.at("end"),
            .mutator = found.at("operator"),
            .replacement = found.at("replacement"),
            .form = FormNamed(found.at("form")),
            .function = found.at("function"),
            .device = found.at("device"),
            .launch = found.at("launch")};
  const std::string replacement = TextAsBytes(site.replacement);
  const std::string_view original = text.substr(site.begin, site.end - site.begin);
  const std::int64_t same = std::ranges::mismatch(original, replacement).in1 - original.begin();
  site.line = lines.At(std::min(site.begin + same, site.end - 1));
  site.mutant = SiteId(path, site.line, fmt::format("{} {} {}", site.begin, site.end, replacement));
  return site;
}

std::vector<std::int64_t> LinesOfCode(const std::string& path, const std::string& text, const Lines& lines) {
  const std::string blanked = LanguageOf(path).blanked(text);
  std::vector<std::int64_t> numbers;
  for (std::int64_t line = 1; line <= lines.count(); ++line) {
    if (std::ranges::any_of(blanked.substr(lines.Start(line), lines.Text(line).size()), IsWordCharacter)) {
      numbers.push_back(line);
    }
  }
  return numbers;
}

std::string RecordsOf(const std::string& path, const std::string& text, const json& answer) {
  const Lines lines(text);
  std::vector<Site> sites;
  NameSet ids;
  for (const json& found : answer.at("sites")) {
    if (Site site = SiteFrom(found, path, text, lines); ids.insert(site.mutant).second) {
      sites.push_back(std::move(site));
    }
  }
  std::ranges::stable_sort(sites, {}, &Site::line);
  records::MutantSource source{
      .file = path, .sha256 = Sha256(text), .sites = std::ssize(sites), .problem = answer.at("problem")};
  if (!source.problem.empty()) {
    source.unread = LinesOfCode(path, text, lines);
  }
  std::string listing = records::Write(source) + "\n";
  for (const Site& site : sites) {
    listing += records::Write(site) + "\n";
  }
  return listing;
}

}  // namespace

std::string ListPythonSites(const fs::path& root, const Strings& files) {
  Strings texts;
  json request = {{"files", json::array()}};
  for (const std::string& path : files) {
    request["files"].push_back(BytesAsText(texts.emplace_back(ReadFile(root / path, kMostSourceBytes))));
  }
  const json answers = AskPython(root, request);
  std::string listing;
  for (std::size_t i = 0; i < files.size(); ++i) {
    listing += RecordsOf(files[i], texts[i], answers.at(i));
  }
  return listing;
}

std::optional<ProbeNumber> ProbedFile::ProbeOf(const Site& site) const {
  const auto found = probes.find({site.begin, site.end});
  return found == probes.end() ? std::nullopt : std::optional(found->second);
}

std::map<std::string, ProbedFile> WithProbes(const Plan& plan, const NameSet& files, const fs::path& stray) {
  json request = {{"stray", BytesAsText(stray.native())}, {"files", json::array()}};
  for (const std::string& path : files) {
    request["files"].push_back(BytesAsText(plan.files.at(path).text));
  }
  const json answers = AskPython(plan.root, request);
  std::map<std::string, ProbedFile> probed;
  for (const std::string& path : files) {
    const json& answer = answers.at(probed.size());
    ProbedFile& file = probed[path];
    file.text = TextAsBytes(answer.at("text").get<std::string>());
    for (const json& probe : answer.at("probes")) {
      file.probes[{probe.at(0).get<std::int64_t>(), probe.at(1).get<std::int64_t>()}] = probe.at(2).get<ProbeNumber>();
    }
  }
  return probed;
}

std::string WithDisturbedKernel(const Plan& plan, const std::string& file, std::int64_t line, double error) {
  const json request = {{"line", line}, {"error", error}, {"files", {BytesAsText(plan.files.at(file).text)}}};
  return TextAsBytes(AskPython(plan.root, request).at(0).at("text").get<std::string>());
}

}  // namespace assay
