#include "tools/assay/cli/subcommand.h"
#include "tools/assay/doctor/capabilities.h"

namespace assay {
namespace {

void ShowCapability(const records::Capability& capability, Console& console) {
  const std::vector<std::size_t> widths = {7, 11, 0};
  const std::string word = capability.works ? "works" : "missing";
  const Verdict if_missing = capability.required ? Verdict::kFail : Verdict::kNotMeasured;
  console.Row({word, capability.name, capability.detail}, widths, word, capability.works ? Verdict::kPass : if_missing);
  if (!capability.works) {
    console.Row({"", "", fmt::format("It is needed for {}.", capability.needed_for)}, widths);
    console.Row({"", "", capability.remedy}, widths);
  }
}

class DoctorCommand : public Subcommand {
 public:
  void Declare(Options&) override {}

  int Run(Console& console) override {
    bool usable = true;
    for (const records::Capability& capability : TryCapabilities()) {
      console.Emit(capability);
      ShowCapability(capability, console);
      usable = usable && (capability.works || !capability.required);
    }
    return usable ? records::kExitPass : records::kExitFail;
  }
};

}  // namespace

std::unique_ptr<Subcommand> MakeDoctor() { return std::make_unique<DoctorCommand>(); }

}  // namespace assay
