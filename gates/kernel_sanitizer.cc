// Claim: compute-sanitizer finds no bad access and no race in any kernel of the forward pass.
#include <gmock/gmock.h>

#include "engine/parity/npy.h"
#include "fixtures/program.h"
#include "gates/on_card.h"

namespace engine {
namespace {

class KernelSanitizer : public gates::OnCard {
 protected:
  static void ExpectClean(const char* tool, const char* summary, std::initializer_list<const char*> models) {
    for (const char* name : models) {
      const fixtures::Opened opened(BuildModel(fixtures::FindModel(name)));
      const std::string out = opened.scratch.Path("logits.npy");
      // Two batches. With experts, the stage has room for none, so that a tier has them. Nothing is larger than these
      // tokens need, since only a step past a whole allocation is seen.
      std::vector<std::string> command = {"/usr/bin/env",
                                          "compute-sanitizer",
                                          "--tool",
                                          tool,
                                          "--error-exitcode",
                                          "9",
                                          gates::BinaryFolder() / "assay-model",
                                          "logits",
                                          opened.file.path(),
                                          "--tokens",
                                          opened.scratch.Write("tokens", "1 95 7"),
                                          "--out",
                                          out,
                                          "--backend",
                                          "cuda",
                                          "--guard",
                                          "off",
                                          "--batch",
                                          "2",
                                          "--context",
                                          "3",
                                          "--threads",
                                          "2",
                                          "--reserve",
                                          "0"};
      if (opened.model.experts != 0) {
        const std::uint64_t floor = fixtures::RequestFor(opened.inventory, {}, 3, 2).stage_bytes;
        command.insert(command.end(), {"--card", std::to_string(floor), "--tier", "1GiB"});
      }
      // Allocations can lie end to end, and a step from one into the next would pass.
      if (std::string_view(tool) == "memcheck") command.insert(command.begin() + 4, {"--padding", "256"});
      const fixtures::Finished run = fixtures::RunProgram(command);
      if (run.exit_code == 127) GTEST_SKIP() << "compute-sanitizer is not on the PATH";
      if (run.out.find("Device not supported") != std::string::npos)
        GTEST_SKIP() << "compute-sanitizer refuses this card";
      ASSERT_EQ(run.exit_code, 0) << name << "\n" << run.out.substr(0, 2000) << run.err;
      EXPECT_THAT(run.out, testing::HasSubstr(summary)) << name;
      EXPECT_EQ(ReadNpy<float>(out).shape.at(0), 3U) << name;
    }
  }
};

TEST_F(KernelSanitizer, Memcheck) {
  ExpectClean("memcheck", "ERROR SUMMARY: 0 errors", {"ragged", "ragged-dense", "every-type", "long-heads"});
}

TEST_F(KernelSanitizer, Racecheck) {
  ExpectClean("racecheck", "RACECHECK SUMMARY: 0 hazards", {"ragged", "long-heads", "llama-moe"});
}

}  // namespace
}  // namespace engine
