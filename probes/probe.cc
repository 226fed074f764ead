#include "probes/probe.h"

#include <CLI/CLI.hpp>

#include "engine/error.h"
#include "engine/text.h"
#include "probes/measure/witness.h"

namespace probes {

using records::Refused;
using records::Verdict;

std::uint64_t Amount(const char* flag, const std::string& text, std::uint64_t least, std::uint64_t most) {
  const std::uint64_t amount = engine::Within(flag, [&] { return engine::ParseSize(text); });
  if (amount >= least && amount <= most && amount % least == 0) return amount;
  throw Refused(fmt::format("{} is from {} to {}{}", flag, least, most,
                            least > 1 ? fmt::format(", and a multiple of {}", least) : ""));
}

std::vector<std::string> Probe::Arms(std::vector<std::string> known, std::size_t usual) const {
  std::vector<std::string> names;
  std::istringstream list(arm_list_);
  for (std::string name; std::getline(list >> std::ws, name, ',');) {
    if (std::ranges::count(known, name) == 0) {
      throw Refused(
          fmt::format("unknown arm '{}'; the arms are {}", engine::Printable(name), CLI::detail::join(known)));
    }
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  known.resize(std::min(known.size(), usual));
  return names.empty() ? known : names;
}

void Probe::Emit(const std::string& record) const {
  records::HandLine(record);
  if (json_) fmt::print("{}\n", record);
}

void Probe::PrintTable() const {
  constexpr const char* kRow = "{:<22}{:<14}{:>8}{:>11}{:>22}{:>11}{:>9}\n";
  fmt::print(kRow, "ARM", "VERDICT", "GB/S", "MEDIAN MS", "95% INTERVAL", "FIRST MS", "SAMPLES");
  for (std::size_t i = 0; i < arms_.size(); ++i) {
    const records::Timing& result = *arms_[i].result;
    const auto figure = [&](double value) { return result.samples_ms.empty() ? "-" : fmt::format("{:.4g}", value); };
    fmt::print(kRow, labels_[i], records::Name(result.verdict), figure(result.gb_per_s), figure(result.median_ms),
               figure(result.low_ms) + " to " + figure(result.high_ms), figure(result.first_ms),
               result.samples_ms.size());
    if (result.verdict != Verdict::kPass) fmt::print("    {}\n", result.reason);
  }
  if (!measure::LeaseHeld()) fmt::print("lease: false; `assay probe` keeps other runs of assay off the machine\n");
}

int Probe::Run(const std::string& card, const std::function<Conclusion(Verdict)>& conclude) {
  const measure::Watch watch(card);
  measure::Sample(arms_, sampling_);
  const records::Witness after = watch.After();
  const std::string disturbance = measure::Disturbance(watch.before(), after);
  links_seen_ = {watch.before().pcie_link, after.pcie_link};
  Verdict worst = Verdict::kPass;
  Emit(records::Write(watch.before()));
  for (std::size_t i = 0; i < arms_.size(); ++i) {
    records::Timing& result = *arms_[i].result;
    if (result.verdict == Verdict::kPass && !disturbance.empty()) {
      result.verdict = Verdict::kNotMeasured;
      result.reason = disturbance;
    }
    result.lease = measure::LeaseHeld();
    result.processor = measure::Processor();
    worst = Worst(worst, result.verdict);
  }
  const Conclusion conclusion = conclude ? conclude(worst) : Conclusion();
  for (const auto& writer : writers_) Emit(writer(after));
  if (!conclusion.record.empty()) Emit(conclusion.record);
  Emit(records::Write(after));
  if (!json_) PrintTable();
  if (!json_) fmt::print("{}", conclusion.text);
  return ExitCode(worst);
}

int Probe::Main(int argc, char** argv, Description description, const std::function<int(Probe&)>& body) {
  description.kinds.push_back(records::KindsOf<records::Witness>().front());
  return records::Main(argc, argv, description.kinds, [&] {
    Probe probe;
    CLI::App app(description.summary);
    app.footer(std::string("Example:\n  ") + description.example);
    app.add_option("--arm", probe.arm_list_, description.arms);
    for (const Flag& flag : description.flags) app.add_option(flag.name, *flag.value, flag.help)->capture_default_str();
    app.add_option("--repetitions", probe.sampling_.repetitions, "The fewest samples of each arm")
        ->capture_default_str();
    app.add_option("--seconds", probe.sampling_.seconds, "When to stop waiting for a tight interval")
        ->capture_default_str()
        ->check(CLI::Range(0.0, 3600.0));
    app.add_option("--precision", probe.sampling_.precision, "Half of a tight interval, relative to the median")
        ->capture_default_str()
        ->check(CLI::Range(0.0, 1.0));
    app.add_flag("--json", probe.json_, "Print records and nothing else");
    try {
      app.parse(argc, argv);
      probe.sampling_.Check();
      return body(probe);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? records::kExitPass : records::kExitRefused;
    } catch (const engine::Error& error) {
      if (error.Unmeasurable()) throw records::NotMeasured(error.what());
      throw Refused(error.what());
    }
  });
}

}  // namespace probes
