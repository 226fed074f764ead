#include "probes/measure/card_reader.h"

#include <gmock/gmock.h>

#include <map>

#include "records/verdict.h"

namespace measure {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Answers by the first argument, up to its "=".
CardReader Reader(const std::map<std::string, std::string>& answers) {
  return CardReader([answers](const std::vector<std::string>& arguments) {
    return answers.at(arguments.front().substr(0, arguments.front().find('=')));
  });
}

std::vector<std::string> Pids(const CardReader& reader) {
  std::vector<std::string> pids;
  for (const CardProcess& process : reader.Work()) {
    pids.push_back(process.pid + " " + process.program);
  }
  return pids;
}

TEST(CardReader, ADividedCardGivesItsInstancesWithTheirOwnMemory) {
  const std::vector<CardInfo> cards =
      Reader({{"--query-gpu",
               "0, GPU-a, A100, 580.65, 8.0, 40960, Enabled\n"
               "1, GPU-b, A100, 580.65, 8.0, 40960, Disabled\n"
               "2, GPU-c, A100, 580.65, 8.0, [Insufficient Permissions], Enabled\n"
               "3, GPU-d, GB10, 580.65, 12.1, [N/A], [N/A]\n"},
              {"-L",
               "GPU 0: A100 (UUID: GPU-a)\n"
               "  MIG 1c.3g.20gb  Device  0: (UUID: MIG-x)\n"
               "  MIG 1g.5gb+me   Device  1: (UUID: MIG-y)\n"
               "GPU 1: A100 (UUID: GPU-b)\nGPU 2: A100 (UUID: GPU-c)\nGPU 3: GB10 (UUID: GPU-d)\n\n"}})
          .Cards();
  std::vector<std::string> seen;
  for (const CardInfo& card : cards) {
    seen.push_back(card.uuid + " of " + card.board + ": " + card.name() + ", " +
                   std::to_string(card.memory.value_or(-1)));
  }
  EXPECT_THAT(seen, ElementsAre("MIG-x of GPU-a: A100 MIG 1c.3g.20gb, 20000000000",
                                "MIG-y of GPU-a: A100 MIG 1g.5gb+me, 5000000000", "GPU-b of GPU-b: A100, 42949672960",
                                "GPU-d of GPU-d: GB10, -1"));
}

TEST(CardReader, ADesktopAndAnIdleMpsServerAreNoWork) {
  EXPECT_THAT(Pids(Reader({{"--query-compute-apps",
                            "GPU-a, 10, 30, nvidia-cuda-mps-server\n"
                            "GPU-a, 11, [N/A], /usr/libexec/gnome-remote-desktop-daemon\n"
                            "GPU-a, 12, 90, /opt/browser/browser --type=gpu-process --files=a/b,c\n"},
                           {"-q", "  Processes\n    Process ID    : 12\n      Type    : C+G\n"}})),
              IsEmpty());
}

TEST(CardReader, WhatComputesIsWorkHoweverSmallAndSoIsALargeProgramThatDraws) {
  EXPECT_THAT(Pids(Reader({{"--query-compute-apps",
                            "GPU-a, 10, 30, nvidia-cuda-mps-server\n"
                            "GPU-a, 20, 120, /usr/bin/python3\n"
                            "GPU-a, 21, 9000, ./vulkan-server --model a/b\n"
                            "GPU-a, 22, [N/A], [Not Found]\n"},
                           {"-q",
                            "    Process ID : 20\n      Type : M+C\n      Name : G\n"
                            "    Process ID : 21\n      Type : C+G\n"}})),
              ElementsAre("20 python3", "21 vulkan-server", "22 "));
}

TEST(CardReader, ClocksAreThoseOfTheNamedCard) {
  const CardReader reader =
      Reader({{"--query-gpu", "GPU-a, 580, 345, 2619, 0x1, 3, 8\nGPU-b, 580, 1980, 3201, 0x0, 5, 16\n"}});
  EXPECT_EQ(reader.Clocks("GPU-b").sm_mhz, "1980");
  EXPECT_EQ(reader.Clocks("GPU-b").pcie_link, "gen 5 x16");
  EXPECT_THROW(reader.Clocks("GPU-c"), records::NotMeasured);
}

}  // namespace
}  // namespace measure
