// A cold read is cold, and the read probe moves the right bytes or says why it cannot.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <random>
#include <sstream>

#include "engine/io/direct_file.h"
#include "engine/io/page_cache.h"
#include "engine/io/pages.h"
#include "fixtures/models.h"
#include "fixtures/program.h"
#include "fixtures/scratch.h"
#include "gates/support/gate.h"
#include "gates/support/probed.h"

namespace {

using engine::io::PageCache;
using engine::io::Range;
using records::Nvread;
using testing::HasSubstr;

constexpr std::uint64_t kMiB = 1 << 20;

// The file lies in the build folder, since the temporary one may be in memory.
class Eviction : public testing::Test {
 protected:
  Eviction() {
    std::mt19937_64 random(1);
    for (char& c : bytes) c = static_cast<char>(random());
    engine::WriteFile(path, bytes);
  }
  ~Eviction() override {
    for (const std::string& file : {path, path + ".gguf"}) std::filesystem::remove(file);
  }

  gates::Probed<Nvread> Probe(const std::string& file, const std::string& arms,
                              const std::string& block = "64KiB") const {
    return gates::Probe<Nvread>(
        "nvread", {"--file", file, "--arm", arms, "--block-bytes", block, "--queue-depth", "4", "--bytes", "2MiB"});
  }

  std::string bytes = std::string(8 * kMiB + 100, 0);
  const std::string path = gates::BinaryFolder().parent_path() / ("eviction-" + std::to_string(getpid()));
};

std::string Refusal(const std::function<void()>& step) {
  try {
    step();
  } catch (const engine::Error& error) {
    return error.what();
  }
  return "";
}

TEST_F(Eviction, APageAtARangesEdgeGoesWithItsFile) {
  const PageCache cache(path);
  for (const Range range : {Range{100, 3 * 4096}, {kMiB + 4095, 2}, {2 * kMiB, 4096}, {8 * kMiB - 10, 110}}) {
    ASSERT_EQ(fixtures::Contents(path), bytes);
    ASSERT_GT(cache.Resident(range), 0U);
    cache.Evict({&range, 1});
    EXPECT_EQ(cache.Resident(range), 0U) << range.offset;
  }
}

TEST_F(Eviction, PagesThatCannotGoAreReported) {
  const std::shared_ptr<const char> map = engine::InputFile(path).Map();
  ASSERT_EQ(map.get()[kMiB], bytes[kMiB]);
  const Range range{kMiB, 4096};
  EXPECT_THAT(Refusal([&] { PageCache(path).Evict({&range, 1}); }), HasSubstr("stay cached"));
}

TEST_F(Eviction, EveryArmReadsColdAndLeavesTheFileAlone) {
  const auto written = std::filesystem::last_write_time(path);
  const auto probed = Probe(path, "cache,direct,parallel");
  ASSERT_EQ(probed.results.size(), 3U) << probed.err;
  for (const Nvread& result : probed.results) {
    EXPECT_EQ(gates::Flaw(result), "") << result.arm;
    EXPECT_EQ(result.bytes, 2 * kMiB);
  }
  EXPECT_EQ(std::filesystem::last_write_time(path), written);
  EXPECT_EQ(fixtures::Contents(path), bytes);
}

TEST_F(Eviction, TheQueueReadsWhatPlainReadsDoOrIsRefusedByName) {
  const engine::io::DirectFile file(path);
  const std::string absent = Refusal([&] { engine::io::ReadQueue(file, 4); });
  const auto probed = Probe(path, "drive");
  ASSERT_EQ(probed.results.size(), 1U) << probed.err;
  EXPECT_EQ(gates::Flaw(probed.results[0]), absent);  // Many containers forbid io_uring.
}

TEST_F(Eviction, OnlyTheLastBlockMayComeShort) {
  const engine::io::DirectFile file(path);
  const engine::io::Pages target(8192);
  file.ReadOne({8 * kMiB - 4096, target.span()});
  EXPECT_EQ(std::string(reinterpret_cast<char*>(target.span().data()), 4196), bytes.substr(8 * kMiB - 4096));
  EXPECT_THAT(Refusal([&] { file.ReadOne({8 * kMiB, target.span()}); }), HasSubstr("short read"));
}

TEST_F(Eviction, AModelIsReadInDecodeAndPromptBatches) {
  fixtures::BuildModel(fixtures::FindModel("qwen3-moe")).Write(path + ".gguf");
  const auto probed = Probe(path + ".gguf", "direct");
  ASSERT_EQ(probed.results.size(), 2U) << probed.err;
  EXPECT_EQ(probed.results[0].batch + " " + probed.results[1].batch, "decode prompt");
  EXPECT_EQ(gates::Flaw(probed.results[0]) + gates::Flaw(probed.results[1]), "");
}

TEST_F(Eviction, HolesAndMemoryAreNoDrive) {
  std::filesystem::resize_file(path, 4096 * kMiB);
  const auto holes = Probe(path, "direct");
  EXPECT_EQ(holes.exit_code, 3);
  EXPECT_THAT(holes.out, HasSubstr("has holes"));
  const std::string in_memory = "/dev/shm/assay-eviction-" + std::to_string(getpid());
  engine::WriteFile(in_memory, bytes);
  const auto memory = Probe(in_memory, "direct");
  std::filesystem::remove(in_memory);
  EXPECT_EQ(memory.exit_code, 3);
  EXPECT_THAT(memory.err, HasSubstr("tmpfs"));
}

TEST_F(Eviction, AFileSystemWithoutDirectReadsIsNamed) {
  EXPECT_THAT(Refusal([] { engine::io::DirectFile("/proc/version"); }), HasSubstr("has no O_DIRECT"));
}

// In a child, to which the system call does not exist.
int ProbeWithoutIoUring(const std::function<gates::Probed<Nvread>()>& probe) {
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_io_uring_setup, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program{std::size(rules), rules};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
  const auto probed = probe();
  for (const Nvread& result : probed.results)
    std::fprintf(stderr, "%s: %s;", result.arm.c_str(), gates::Flaw(result).c_str());
  return probed.exit_code;
}

TEST_F(Eviction, WithoutIoUringTheOtherArmsGoOn) {
  EXPECT_EXIT(_exit(ProbeWithoutIoUring([&] { return Probe(path, "direct,drive"); })), testing::ExitedWithCode(3),
              "direct: ;drive: this kernel lacks or forbids io_uring");
}

TEST_F(Eviction, BadRequestsAreRefusedByName) {
  EXPECT_THAT(Probe(path, "drvie").err, HasSubstr("unknown arm 'drvie'"));
  EXPECT_THAT(Probe(path, "direct", "1000").err, HasSubstr("multiple of 4096"));
  EXPECT_THAT(Probe(path, "direct", "16MiB").err, HasSubstr("fewer than one block"));
  EXPECT_EQ(Probe(path + ".absent", "direct").exit_code, 2);
}

}  // namespace
