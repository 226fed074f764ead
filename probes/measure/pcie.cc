#include "probes/measure/pcie.h"

#include <cmath>
#include <iterator>
#include <sstream>

namespace measure {
namespace {

struct Generation {
  double gigatransfers_per_s;  // One bit in each lane.
  double payload_share;        // What the line coding leaves; in generation 6, the flit's CRC and error correction.
};

constexpr Generation kGenerations[] = {{2.5, 8.0 / 10},   {5, 8.0 / 10},     {8, 128.0 / 130},
                                       {16, 128.0 / 130}, {32, 128.0 / 130}, {64, 242.0 / 256}};

}  // namespace

double LinkGbPerS(std::string_view link) {
  std::istringstream words{std::string(link)};
  std::string label;
  int generation = 0;
  char times = 0;
  int lanes = 0;
  words >> label >> generation >> times >> lanes;
  if (!words || generation < 1 || generation > std::ssize(kGenerations) || lanes < 1) return NAN;
  const Generation& each_lane = kGenerations[generation - 1];
  return each_lane.gigatransfers_per_s * each_lane.payload_share * lanes / 8;
}

LinkUse LinkThatCarried(std::span<const std::string> seen, double fastest_copy_gb_per_s) {
  LinkUse fastest{"", NAN};
  for (const std::string& link : seen) {
    const double rate = LinkGbPerS(link);
    const bool could_carry = rate >= fastest_copy_gb_per_s;
    if (could_carry && (fastest.link.empty() || rate > fastest.gb_per_s)) fastest = {link, rate};
  }
  return fastest;
}

}  // namespace measure
