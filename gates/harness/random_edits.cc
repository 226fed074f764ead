// After any edits, a verdict is that of the project's own commands in a fresh folder, and `--changed` reuses no pass
// that they would not repeat.
//
// ASSAY_EDITS=COUNT[:FIRST_SEED] sets the number of sequences. A seed decides the kind of project and all the edits.
#include <fstream>
#include <iostream>

#include "gates/harness/edited_projects.h"
#include "gates/harness/support.h"

namespace assay::test {
namespace {

using MakeSample = EditedProject (*)(Dice&);

// The cheaper kinds come more often.
constexpr std::array<MakeSample, 10> kKindOfSeed = {NinjaProject,  MakeProject, CMakeMakeProject, CargoProject,
                                                    PytestProject, MakeProject, NinjaProject,     CMakeMakeProject,
                                                    MakeProject,   NinjaProject};
constexpr const char* kQuickSeeds = "7";
constexpr int kRunsInASequence = 5;

struct Tally {
  int passes = 0, failures = 0, reuses = 0;
  int runs = 0, clean_runs = 0;  // Of assay, once it has built.
};

std::string ValuesIn(const std::string& output) {
  Regex line(R"(saw [^"'\n]* end)");
  return line.Search(output) ? std::string(line.Group(0)) : "";
}

// What a gate does without assay.
struct Truth {
  bool built = false;
  bool passed = false;
  std::string values;

  bool Allows(Verdict verdict) const {
    if (passed) {
      return verdict == Verdict::kPass;
    }
    const bool found_no_test = built && values.empty();
    return verdict == Verdict::kFail || (found_no_test && verdict == Verdict::kNotMeasured);
  }
};

// Builds and runs in fresh folders, one for each build.
class Oracle {
 public:
  Oracle(const Files& files, const Env& env) : files_(files), env_(env) {}

  Truth Of(const EditedGate& gate) {
    const auto [known, is_new] = builds_.try_emplace(gate.build);
    Built& built = known->second;
    if (is_new) {
      for (const auto& [path, text] : files_) {
        WriteAtomic(built.folder.path() / path, text);
      }
      built.succeeded = Shell(gate.build, built).code == 0;
    }
    if (!built.succeeded) {
      return {};
    }
    const Captured ran = Shell(gate.command, built);
    return {true, ran.code == 0, ValuesIn(ran.out)};
  }

 private:
  struct Built {
    TempFolder folder;
    bool succeeded = false;
  };
  Captured Shell(const std::string& script, const Built& built) const {
    return Capture({{"bash", "-c", script}, built.folder.path(), env_, "", 280});
  }

  const Files& files_;
  const Env& env_;
  std::map<std::string, Built> builds_;
};

class Sequence {
 public:
  Sequence(unsigned seed, MakeSample make, Tally& tally) : dice_(seed), sample_(make(dice_)), tally_(tally) {
    story_ = fmt::format("ASSAY_EDITS=1:{} repeats this, with the build `{}`:\n", seed, sample_.gates.front().build);
    project_.env.erase("CARGO_TARGET_DIR");
    for (const auto& [name, value] : sample_.env) {
      project_.env[name] = value;
    }
    std::string config;
    for (const EditedGate& gate : sample_.gates) {
      const std::string build = gate.build.empty() ? "" : fmt::format("build = \"{}\"\n", gate.build);
      config += fmt::format("[gate.{}]\n{}command = \"{}\"\n{}", gate.name, build, gate.command, sample_.keys);
    }
    project_.Write("assay.toml", config);
    project_.Write(".gitignore", "build/\ntarget/\n__pycache__/\n");
    WriteChanges(sample_.files);
    project_.Commit();
  }

  void Check() {
    const Ran first = project_.Run("assay run -j1 --json");
    ASSERT_EQ(first.code, 0) << story_ << first;
    for (const GateResult& result : first.All<GateResult>()) {
      ValuesOf(result);
    }
    Files passing = files_;
    for (int run = 0; run < kRunsInASequence && !is_wrong_; ++run) {
      const bool mends = files_ != passing && !dice_.OneIn(4);
      story_ += mends ? "  mend everything\n" : "";
      WriteChanges(Edited(mends ? passing : files_, (mends ? 0 : 1) + dice_.Below(2)));
      if (RunAndCompare()) {
        passing = files_;
      }
    }
  }

 private:
  Files Edited(Files files, std::size_t count) {
    static const std::vector<Edit> kForAnyProject = {SetAValue(100), SetAValue(100), SetAValue(100),
                                                     SetAValue(900), SetAValue(900), DeleteAFile()};
    while (count > 0) {
      const std::string done = dice_.Among(dice_.OneIn(2) ? kForAnyProject : sample_.edits)(files, dice_);
      if (!done.empty()) {
        story_ += "  " + done + "\n";
        --count;
      }
    }
    return files;
  }

  // In place, so that a file may keep its inode, its size and its time.
  void WriteFile(const std::string& path, const std::string& text, const std::string& time) const {
    constexpr std::chrono::hours kYear(365 * 24);
    const fs::path file = project_.root() / path;
    const auto now = fs::file_time_type::clock::now();
    const auto before = fs::exists(file) ? fs::last_write_time(file) : now;
    fs::create_directories(file.parent_path());
    std::ofstream(file) << text;
    const std::map<std::string, fs::file_time_type> times = {
        {"old", now - kYear}, {"future", now + kYear}, {"unchanged", before}};
    if (times.contains(time)) {
      fs::last_write_time(file, times.at(time));
    }
  }

  void WriteChanges(const Files& files) {
    const std::string time = dice_.Among(Strings{"new", "old", "future", "unchanged"});
    story_ += fmt::format("  write the files with {} times\n", time);
    for (const auto& gone : files_) {
      if (!files.contains(gone.first)) {
        Remove(gone.first, files);
      }
    }
    for (const auto& [path, text] : files) {
      const fs::path file = project_.root() / path;
      if (!fs::exists(file) || ReadFile(file) != text) {
        WriteFile(path, text, time);
      }
    }
    files_ = files;
  }

  // A file whose text turns up elsewhere has been renamed.
  void Remove(const std::string& path, const Files& files) const {
    const auto renamed = std::ranges::find(files, files_.at(path), &Files::value_type::second);
    if (renamed == files.end()) {
      fs::remove(project_.root() / path);
      return;
    }
    fs::create_directories((project_.root() / renamed->first).parent_path());
    fs::rename(project_.root() / path, project_.root() / renamed->first);
  }

  // For a reused pass, what the run that it stands on printed.
  std::string ValuesOf(const GateResult& result) {
    std::string& values = values_by_key_[result.gate + result.key];
    if (!result.reused) {
      values = ValuesIn(ReadIfPresent(project_.root() / result.log));
    }
    return values;
  }

  // Returns whether every gate passes.
  bool RunAndCompare() {
    const std::string only = dice_.OneIn(6) ? dice_.Among(sample_.gates).name : "";
    const std::string command = fmt::format("assay run -j1 --json {}{}", dice_.OneIn(3) ? "" : "--changed ", only);
    story_ += command + "\n";
    const Ran ran = project_.Run(command);
    const std::vector<GateResult> results = ran.All<GateResult>();
    EXPECT_EQ(results.size(), only.empty() ? sample_.gates.size() : 1) << story_ << ran;
    Oracle oracle(files_, project_.env);
    for (const GateResult& result : results) {
      Compare(result, oracle.Of(*std::ranges::find(sample_.gates, result.gate, &EditedGate::name)));
    }
    Count(results);
    return ran.code == 0 && only.empty();
  }

  void Compare(const GateResult& result, const Truth& truth) {
    const std::string values = ValuesOf(result);
    if (truth.Allows(result.verdict) && values == truth.values) {
      return;
    }
    is_wrong_ = true;
    ADD_FAILURE() << story_
                  << fmt::format("gate {}: {}{}, with '{}'\nin a fresh folder: {}, with '{}'\n", result.gate,
                                 Said(result), result.reused ? " (reused)" : "", values,
                                 truth.passed ? "pass" : "no pass", truth.values)
                  << ReadIfPresent(project_.root() / result.log);
  }

  void Count(const std::vector<GateResult>& results) {
    bool was_clean = false;
    for (const GateResult& result : results) {
      tally_.passes += result.verdict == Verdict::kPass && !result.reused ? 1 : 0;
      tally_.failures += result.verdict == Verdict::kFail ? 1 : 0;
      tally_.reuses += result.reused ? 1 : 0;
      was_clean = was_clean || (result.build == records::Build::kClean && !result.reused);
    }
    ++tally_.runs;
    tally_.clean_runs += was_clean ? 1 : 0;
  }

  Dice dice_;
  const EditedProject sample_;
  Tally& tally_;
  Project project_;
  Files files_;
  std::map<std::string, std::string> values_by_key_;
  std::string story_;
  bool is_wrong_ = false;
};

std::vector<unsigned> SeedsOf(MakeSample make) {
  const std::string given = Lookup(CurrentEnv(), "ASSAY_EDITS");
  const std::string setting = given.empty() ? kQuickSeeds : given;
  Regex form(R"(^(\d{1,9})(?::(\d{1,9}))?$)");
  if (!form.Search(setting)) {
    throw std::invalid_argument("ASSAY_EDITS must be COUNT or COUNT:FIRST_SEED, and is " + setting);
  }
  const unsigned count = std::stoul(std::string(form.Group(1)));
  const unsigned first = std::stoul("0" + std::string(form.Group(2)));
  std::vector<unsigned> seeds;
  for (unsigned seed = first; seed < first + count; ++seed) {
    if (kKindOfSeed.at(seed % kKindOfSeed.size()) == make) {
      seeds.push_back(seed);
    }
  }
  return seeds;
}

void CheckSequences(MakeSample make) {
  const std::vector<unsigned> seeds = SeedsOf(make);
  if (seeds.empty()) {
    GTEST_SKIP() << "ASSAY_EDITS has no seed for this kind of project";
  }
  Tally tally;
  for (const unsigned seed : seeds) {
    Sequence(seed, make, tally).Check();
  }
  std::cout << fmt::format("{} sequences: {} passes, {} failures, {} reuses; {} of {} runs built from nothing\n",
                           seeds.size(), tally.passes, tally.failures, tally.reuses, tally.clean_runs, tally.runs);
  EXPECT_GT(tally.passes, 0);
  EXPECT_GT(tally.failures, 0);
  EXPECT_GT(tally.reuses, 0);
  EXPECT_LT(2 * tally.clean_runs, tally.runs) << "most builds must be incremental";
}

TEST(RandomEdits, CMakeWithNinja) { CheckSequences(NinjaProject); }
TEST(RandomEdits, CMakeWithMakefiles) { CheckSequences(CMakeMakeProject); }
TEST(RandomEdits, HandWrittenMakefile) { CheckSequences(MakeProject); }

TEST(RandomEdits, Cargo) {
  REQUIRE_PROGRAM("cargo");
  CheckSequences(CargoProject);
}

TEST(RandomEdits, Pytest) {
  REQUIRE_PROGRAM("pytest");
  CheckSequences(PytestProject);
}

}  // namespace
}  // namespace assay::test
