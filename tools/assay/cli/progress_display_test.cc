#include "tools/assay/cli/progress_display.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "tools/assay/base/files.h"

namespace assay::test {
namespace {

using Style = ProgressDisplay::Style;

class ShownProgress : public testing::Test {
 protected:
  ShownProgress() {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    reader = Fd(ends[0]);
    writer = Fd(ends[1]);
    meter->SetActivity("building: make");
  }

  std::string Written(int most_milliseconds = 0) const {
    pollfd pipe{reader.get(), POLLIN, 0};
    std::string text(4096, '\0');
    text.resize(poll(&pipe, 1, most_milliseconds) == 1 ? read(reader.get(), text.data(), text.size()) : 0);
    return text;
  }

  std::string WrittenAt(double seconds, ProgressDisplay& display) {
    now = seconds;
    display.Update();
    return Written();
  }

  std::atomic<double> now = 0;
  const std::shared_ptr<WorkMeter> meter = std::make_shared<WorkMeter>([this] { return now.load(); });
  Fd reader, writer;
};

TEST_F(ShownProgress, ALogGetsAPlainLineEveryHalfMinuteOfOneLongStep) {
  ProgressDisplay display(meter, writer.get(), ProgressDisplay::StyleOf(writer.get()));
  EXPECT_EQ(WrittenAt(29, display), "");
  EXPECT_EQ(WrittenAt(30, display), "assay: [30 s] building: make\n");
  EXPECT_EQ(WrittenAt(59, display), "");
  EXPECT_EQ(WrittenAt(60, display), "assay: [1 min 0 s] building: make\n");
  meter->SetActivity("");
  EXPECT_EQ(WrittenAt(90, display), "");
}

TEST_F(ShownProgress, ATerminalGetsOneLineThatGivesWayToOutputAndLeavesNothing) {
  {
    ProgressDisplay display(meter, writer.get(), Style::kRedrawn);
    EXPECT_EQ(WrittenAt(0.9, display), "");
    EXPECT_EQ(WrittenAt(1, display), "\r\033[K[1 s] building: make");
    EXPECT_EQ(WrittenAt(1.5, display), "");
    display.StepAside().unlock();
    EXPECT_EQ(Written(), "\r\033[K");
    meter->SetActivity(std::string(200, 'x'));
    EXPECT_EQ(WrittenAt(2, display), "\r\033[K[2 s] " + std::string(70, 'x') + "...");
  }
  EXPECT_EQ(Written(), "\r\033[K");
}

TEST_F(ShownProgress, AQuestionOfSshIsNotDrawnOver) {
  ProgressDisplay display(meter, writer.get(), Style::kRedrawn);
  EXPECT_NE(WrittenAt(1, display), "");
  meter->SetActivity("gpu1: " + std::string(kConnectingActivity));
  EXPECT_EQ(WrittenAt(2, display), "");
}

TEST_F(ShownProgress, ItsThreadWritesWhileNobodyCallsIt) {
  ProgressDisplay display(meter, writer.get(), Style::kLines);
  now = 30;
  display.Start();
  EXPECT_EQ(Written(60'000), "assay: [30 s] building: make\n");
}

TEST_F(ShownProgress, AFullOrClosedPipeNeitherStopsNorKillsTheWork) {
  ProgressDisplay display(meter, writer.get(), Style::kLines);
  WriteAll(writer.get(), std::string(fcntl(writer.get(), F_GETPIPE_SZ), 'x'));
  now = 30;
  display.Update();
  reader = Fd();
  display.Update();
  EXPECT_TRUE(display.StepAside().owns_lock());
}

}  // namespace
}  // namespace assay::test
