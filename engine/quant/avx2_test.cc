#include "engine/quant/avx2.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <string>

namespace engine {
namespace {

#if defined(__x86_64__)
constexpr bool kIsX86 = true;
#else
constexpr bool kIsX86 = false;  // Under an emulator, the list below may be that of an x86 host.
#endif

bool LinuxLists(const std::string& flag) {
  std::ifstream info("/proc/cpuinfo");
  const std::istream_iterator<std::string> end;
  return std::find(std::istream_iterator<std::string>(info), end, flag) != end;
}

// Otherwise every gate would pass on the portable kernels alone.
TEST(Avx2, IsUsedWhereTheProcessorHasIt) {
  EXPECT_EQ(avx2::Available(), kIsX86 && LinuxLists("avx2") && LinuxLists("fma"));
}

}  // namespace
}  // namespace engine
