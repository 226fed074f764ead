// The kinds that probes and `assay compare` emit.
#pragma once

#include <cmath>

#include "records/record.h"
#include "records/verdict.h"

namespace records {

// What every timed arm says.
struct Timing {
  std::string arm;
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason;
  std::int64_t bytes = 0;
  double gb_per_s = 0, median_ms = 0, low_ms = 0, high_ms = 0, first_ms = 0;
  std::vector<double> samples_ms;
  bool converged = false, lease = false;
  std::string processor;
  std::int64_t threads = 1;

  FieldList With(const FieldList& more) {
    FieldList fields = {{"arm", &arm, "The way in which the bytes were moved."},
                        {"bytes", &bytes, "Bytes in one sample."},
                        {"gb_per_s", &gb_per_s, "The median rate, in 10^9 bytes a second."},
                        {"samples_ms", &samples_ms, "Every sample after the warm-up, in order."},
                        {"lease", &lease, "Whether every card and the host were held."},
                        {"verdict", &verdict, "not_measured when the run was disturbed, fail when bytes were wrong."},
                        {"reason", &reason, "Why it is not a pass.", kOptional},
                        {"median_ms", &median_ms, "The samples' median.", kOptional},
                        {"low_ms", &low_ms, "The start of its 95% interval.", kOptional},
                        {"high_ms", &high_ms, "The end of that interval.", kOptional},
                        {"first_ms", &first_ms, "The very first run, which is no sample.", kOptional},
                        {"converged", &converged, "Whether the interval became as tight as was asked.", kOptional},
                        {"processor", &processor, "The host's processor, and how many of them it may use.", kOptional},
                        {"threads", &threads, "Threads at work in the timed span.", kOptional}};
    fields.insert(fields.end(), more.begin(), more.end());
    return fields;
  }
};

struct CardTiming : Timing {
  std::string card, driver;

  FieldList Fields(FieldList more = {}) {
    more.insert(more.begin(), {{"card", &card, "The card's name."}, {"driver", &driver, "The driver's version."}});
    return With(more);
  }
};

struct BusTiming : CardTiming {
  double link_gb_per_s = NAN, link_share = NAN;

  FieldList Fields() {
    return CardTiming::Fields({{"link_gb_per_s", &link_gb_per_s,
                                "What the card's PCIe link could carry; null if that is not known.", kOptional},
                               {"link_share", &link_share, "The median rate over that, or null.", kOptional}});
  }
};

struct H2dCopy : BusTiming {
  static constexpr KindName kKind{"h2d_copy", 1, "Copies from the host to a card."};
};

struct H2dReadback : BusTiming {
  static constexpr KindName kKind{"h2d_readback", 1, "Copies from a card to the host."};
};

struct LegRate : CardTiming {
  static constexpr KindName kKind{"leg_rate", 1,
                                  "One token after another through a card's expert leg, or a plain read."};
  double read_share = 0;

  FieldList Fields() {
    return CardTiming::Fields({{"read_share", &read_share, "Its rate over the plain read's in the same run."}});
  }
};

struct StepPart : CardTiming {
  static constexpr KindName kKind{"step_part", 1, "One of the measurements that step_rates are derived from."};
};

struct Nvread : Timing {
  static constexpr KindName kKind{"nvread", 1, "Cold reads from a file."};
  std::string batch, device;
  std::int64_t block_bytes = 0, queue_depth = 1;

  FieldList Fields() {
    return With({{"batch", &batch, "What one sample reads: blocks, or the experts of a decode step or of a prompt."},
                 {"device", &device, "The device that holds the file."},
                 {"block_bytes", &block_bytes, "The largest single read."},
                 {"queue_depth", &queue_depth, "Reads in flight at once."}});
  }
};

struct Witness {
  static constexpr KindName kKind{"witness", 1, "The machine's state, before or after a probe's samples."};
  std::string when;
  double seconds = 0, load = 0, other_cpu_s = 0, stolen_cpu_s = 0, other_disk_bytes = 0;
  double cpu_pressure = 0, io_pressure = 0, memory_pressure = 0;
  std::int64_t card_processes = 0;
  std::string driver, sm_clock_mhz, memory_clock_mhz, throttling, pcie_link;

  FieldList Fields() {
    return {
        {"when", &when, "before or after."},
        {"seconds", &seconds, "Time since the first witness."},
        {"load", &load, "The load average of the last minute."},
        {"other_cpu_s", &other_cpu_s, "Processor time that other programs have had since then."},
        {"stolen_cpu_s", &stolen_cpu_s, "Processor time that the hypervisor has withheld since then."},
        {"other_disk_bytes", &other_disk_bytes, "What other programs have read and written since then."},
        {"cpu_pressure", &cpu_pressure, "The kernel's stall share of the last 10 s, in percent; null if it has none."},
        {"io_pressure", &io_pressure, "The same for input and output."},
        {"memory_pressure", &memory_pressure, "The same for memory."},
        {"card_processes", &card_processes, "Processes that compute on the card, the probe among them."},
        {"driver", &driver, "The driver's version."},
        {"sm_clock_mhz", &sm_clock_mhz, "As nvidia-smi gives it."},
        {"memory_clock_mhz", &memory_clock_mhz, "As nvidia-smi gives it."},
        {"throttling", &throttling, "The mask of reasons for which the clocks are held down."},
        {"pcie_link", &pcie_link, "The link's generation and width."}};
  }
};

enum class Change { kFaster, kSlower, kSame, kInconclusive };
constexpr std::array<std::string_view, 4> Names(Change) { return {"faster", "slower", "same", "inconclusive"}; }

struct Comparison {
  static constexpr KindName kKind{"comparison", 1, "One arm's new time against its base."};
  std::string arm;
  Change change = Change::kInconclusive;
  double ratio = 0, ratio_low = 0, ratio_high = 0, threshold = 0, base_ms = 0, new_ms = 0;
  std::string reason;

  FieldList Fields() {
    return {{"arm", &arm, "The kind and the arm, or the benchmark's name."},
            {"change", &change, "The decision."},
            {"ratio", &ratio, "New time over base time; null when there is none."},
            {"ratio_low", &ratio_low, "The start of its 99% interval."},
            {"ratio_high", &ratio_high, "The end of that interval."},
            {"threshold", &threshold, "The relative change that counts."},
            {"base_ms", &base_ms, "The base's median."},
            {"new_ms", &new_ms, "The new median."},
            {"reason", &reason, "Why it is inconclusive."}};
  }
};

inline std::vector<Kind> ProbeKinds() { return KindsOf<H2dCopy, H2dReadback, LegRate, StepPart, Nvread, Witness>(); }

}  // namespace records
