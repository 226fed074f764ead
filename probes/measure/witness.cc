#include "probes/measure/witness.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <fstream>
#include <sstream>
#include <thread>

#include "probes/measure/card_reader.h"

namespace measure {
namespace {

using records::Witness;

std::string Contents(const std::string& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }

// The number that follows `key`; NaN when there is none.
double Figure(const std::string& text, std::string_view key) {
  const std::size_t at = text.find(key);
  return at == std::string::npos ? NAN : std::strtod(text.c_str() + at + key.size(), nullptr);
}

// Totals since boot, less our own share.
Witness ReadHost(const std::string& proc) {
  Witness now;
  now.seconds = Now();
  std::array<double, 8> ticks{};  // user, nice, system, idle, iowait, irq, softirq, steal
  std::istringstream stat(Contents(proc + "/stat"));
  stat.ignore(3);
  for (double& count : ticks) stat >> count;
  const auto per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  now.other_cpu_s = (ticks[0] + ticks[1] + ticks[2]) / per_second;  // Interrupts are left out: ours are not told apart.
  if (ticks == decltype(ticks){}) now.other_cpu_s = NAN;            // A sandbox's stand-in, which counts nothing.
  now.stolen_cpu_s = ticks[7] / per_second;
  const std::string memory = Contents(proc + "/vmstat");
  now.other_disk_bytes = 1024 * (Figure(memory, "pgpgin ") + Figure(memory, "pgpgout "));
  for (const int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      now.other_cpu_s -= static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    now.other_disk_bytes -= 512 * static_cast<double>(usage.ru_inblock + usage.ru_oublock);
  }
  now.load = Figure(Contents(proc + "/loadavg"), "");
  now.cpu_pressure = Figure(Contents(proc + "/pressure/cpu"), "avg10=");
  now.io_pressure = Figure(Contents(proc + "/pressure/io"), "avg10=");
  now.memory_pressure = Figure(Contents(proc + "/pressure/memory"), "avg10=");
  return now;
}

// Its arguments are the card reader's constants, which need no quoting.
std::string NvidiaSmi(const std::vector<std::string>& arguments) {
  const std::string command = fmt::format("nvidia-smi {}", fmt::join(arguments, " "));
  FILE* const pipe = popen(command.c_str(), "re");
  std::string answer;
  for (std::array<char, 1024> line{}; pipe != nullptr && std::fgets(line.data(), line.size(), pipe) != nullptr;) {
    answer += line.data();
  }
  if (pipe == nullptr || pclose(pipe) != 0) throw records::NotMeasured(command + " failed");
  return answer;
}

std::string Intrusion(const Witness& witness) {
  constexpr double kCores = 0.5, kDiskBytesPerSecond = 10e6;
  // Hardware, thermal and power-brake; not idling or a power cap.
  constexpr unsigned long kSlowdowns = 0x08 | 0x20 | 0x40 | 0x80;
  const double seconds = std::max(witness.seconds, kShortestWatchSeconds);
  if (witness.other_cpu_s > kCores * seconds)
    return fmt::format("other programs kept {:.1f} processors busy", witness.other_cpu_s / seconds);
  if (witness.stolen_cpu_s > kCores * seconds)
    return fmt::format("the hypervisor withheld {:.1f} processors", witness.stolen_cpu_s / seconds);
  if (witness.other_disk_bytes > kDiskBytesPerSecond * seconds)
    return fmt::format("other programs moved {:.0f} MB/s to or from disk", witness.other_disk_bytes / seconds / 1e6);
  if (witness.card_processes > 1) return "another program was on the card";
  if ((std::strtoul(witness.throttling.c_str(), nullptr, 16) & kSlowdowns) != 0)
    return "the card was throttled: " + witness.throttling;
  return "";
}

}  // namespace

double Now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

bool LeaseHeld() { return std::getenv(kLeaseVariable) != nullptr; }

std::string Processor() {
  const std::string info = Contents("/proc/cpuinfo");
  const std::size_t key = info.find("model name"),
                    start = key == std::string::npos ? info.size() : info.find(": ", key) + 2;
  cpu_set_t set{};
  sched_getaffinity(0, sizeof(set), &set);
  return fmt::format("{} x{}", info.substr(start, info.find('\n', start) - start), CPU_COUNT(&set));
}

Witness Watch::ReadCard(Witness witness) const {
  if (card_.empty()) return witness;
  const CardReader reader(NvidiaSmi);
  witness.card_processes = std::ranges::count(reader.Work(), card_, &CardProcess::card);
  const CardClocks clocks = reader.Clocks(card_);
  witness.driver = clocks.driver;
  witness.sm_clock_mhz = clocks.sm_mhz;
  witness.memory_clock_mhz = clocks.memory_mhz;
  witness.throttling = clocks.throttling;
  witness.pcie_link = clocks.pcie_link;
  return witness;
}

Watch::Watch(std::string card, std::string proc)
    : card_(std::move(card)), proc_(std::move(proc)), before_(ReadCard(ReadHost(proc_))) {
  start_ = ReadHost(proc_);
  before_.when = "before";
  before_.seconds = before_.other_cpu_s = before_.stolen_cpu_s = before_.other_disk_bytes = 0;
}

Witness Watch::After() const {
  std::this_thread::sleep_for(std::chrono::duration<double>(start_.seconds + kShortestWatchSeconds - Now()));
  Witness now = ReadHost(proc_);
  now.when = "after";
  for (const auto total :
       {&Witness::seconds, &Witness::other_cpu_s, &Witness::stolen_cpu_s, &Witness::other_disk_bytes}) {
    now.*total = std::max(now.*total - start_.*total, 0.0);
  }
  return ReadCard(now);
}

std::string Disturbance(const Witness& witness) {
  if (const std::string intrusion = Intrusion(witness); !intrusion.empty())
    return "disturbed: " + intrusion + "; run again when the machine is quiet";
  if (!std::isnan(witness.other_cpu_s) && !std::isnan(witness.other_disk_bytes)) return "";
  return fmt::format("this kernel does not count other programs' {}, so a disturbance would go unseen",
                     std::isnan(witness.other_cpu_s) ? "processor time" : "disk traffic");
}

std::string Disturbance(const Witness& before, const Witness& after) {
  const std::string since = Disturbance(after);
  return since.empty() ? Disturbance(before) : since;
}

}  // namespace measure
