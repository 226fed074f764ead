// What every probe binary shares: its flags, the witnesses around its samples, and its report.
#pragma once

#include "probes/measure/sampler.h"
#include "records/startup.h"

namespace probes {

struct Flag {
  std::string name, help;
  std::string* value;  // Holds the default.
};

class Probe {
 public:
  // The names in --arm, each of which is one of `known`; the first `usual` of those when there is no such flag.
  std::vector<std::string> Arms(std::vector<std::string> known, std::size_t usual = SIZE_MAX) const;

  // `result` lives until Run returns.
  template <class R>
  void Add(R& result, std::function<void()> prepare, std::function<void()> timed, std::function<std::string()> check,
           const std::string& label = "") {
    arms_.push_back({&result, std::move(prepare), std::move(timed), std::move(check)});
    labels_.push_back(label.empty() ? result.arm : label);
    writers_.push_back([&result](const records::Witness& witness) {
      if constexpr (requires { result.driver; }) result.driver = witness.driver;
      return records::Write(result);
    });
  }

  // What follows from the arms' results.
  struct Conclusion {
    std::string text, record;
  };

  // Samples, reports and returns the exit code. `card` is the UUID of the card in use. `conclude` is called with the
  // run's verdict before the results are written.
  int Run(const std::string& card = "", const std::function<Conclusion(records::Verdict)>& conclude = {});

  // The card's PCIe link as each witness saw it, for `conclude`.
  const std::vector<std::string>& links_seen() const { return links_seen_; }

  struct Description {
    const char *summary, *example, *arms;
    std::vector<Flag> flags;
    std::vector<records::Kind> kinds;
  };
  static int Main(int argc, char** argv, Description description, const std::function<int(Probe&)>& body);

 private:
  void Emit(const std::string& record) const;
  void PrintTable() const;

  std::string arm_list_;
  bool json_ = false;
  measure::Sampling sampling_;
  std::vector<measure::Arm> arms_;
  std::vector<std::string> labels_;
  std::vector<std::string> links_seen_;
  std::vector<std::function<std::string(const records::Witness&)>> writers_;
};

// A size or a count that a flag holds, from `least` to `most` and a multiple of `least`.
std::uint64_t Amount(const char* flag, const std::string& text, std::uint64_t least, std::uint64_t most);

}  // namespace probes
