// What a card's PCIe link could carry, so that a copy rate can be read beside it: the same rate is a healthy link on
// one host and a starved one on another.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace measure {

// In 10^9 bytes a second each way, after line coding and before packet headers, for a link as a witness gives it:
// "gen 5 x16". NaN for a link that is not known.
double LinkGbPerS(std::string_view link);

struct LinkUse {
  std::string link;  // Empty when no link is known to have carried the copies; the rate is then NaN.
  double gb_per_s;
};

// The fastest of the links that were seen, since an idle card slows its own. A link that is slower than the fastest
// copy is not what carried it: it was seen asleep, or the card is attached in another way.
LinkUse LinkThatCarried(std::span<const std::string> seen, double fastest_copy_gb_per_s);

}  // namespace measure
