// What past runs say of the lanes and gates.
#pragma once

#include "tools/assay/config/config.h"
#include "tools/assay/nightly/run_history.h"

namespace assay {

// Removes what is dated after `now_us`, which would look recent for too long, and says so among the problems.
void DropFuture(RunHistory& past, std::int64_t now_us);

// Removes the results of no lane for gates that several lanes with a `max_age` have, and says so among the problems.
// Nothing shows on which lane's machines they ran.
void DropAmbiguous(RunHistory& past, const std::vector<Lane>& lanes);

// A lane is as old as the gate or probe that has gone longest without a measurement.
records::LaneStatus StatusOfLane(const Lane& lane, const RunHistory& past, std::int64_t now_us);

// Same digest, same `files` and same kind of card. The latest failure comes first.
std::vector<records::FlakyGate> FlakyGates(const RunHistory& past);

// "5 h", "3 d 4 h".
std::string Age(double seconds);

}  // namespace assay
