#include "tools/card/strict.h"

#include <link.h>

#include <atomic>
#include <cstdlib>
#include <set>

#include "tools/card/shared_state.h"

namespace card {
namespace {

// The libraries that these tools put into a process. PyTorch loads CUPTI whether it is used or not.
constexpr std::pair<std::string_view, const char*> kInjected[] = {{"/libsanitizer-collection", "compute-sanitizer"},
                                                                  {"/libcuda-injection", "Nsight Compute"},
                                                                  {"/libToolsInjection", "Nsight Systems"}};

std::atomic<bool> is_profiled = false;

const char* InjectedTool() {
  const char* tool = nullptr;
  const auto look_at = [](dl_phdr_info* object, std::size_t, void* found) {
    for (const auto& [library, name] : kInjected) {
      if (std::string_view(object->dlpi_name).find(library) != std::string_view::npos) {
        *static_cast<const char**>(found) = name;
      }
    }
    return 0;
  };
  dl_iterate_phdr(look_at, static_cast<void*>(&tool));
  return tool;
}

struct Settings {
  Settings() {
    const char* seed_text = std::getenv(kSeedVariable);
    if (seed_text == nullptr) {
      return;
    }
    seed = std::strtoull(seed_text, nullptr, 10);
    if (char* sites = std::getenv(kSitesVariable)) {
      first_site = std::strtoull(sites, &sites, 10);
      last_site = std::strtoull(sites, nullptr, 10);
      describes_sites = true;
    }
    const char* tool = InjectedTool();
    if (tool != nullptr) {
      AddEntry(Entry::kNotStrict, 0, std::string(tool) + " was in use");
    }
    is_strict = tool == nullptr;
  }

  std::atomic<bool> is_strict = false;
  std::uint64_t seed = 0, first_site = 0, last_site = UINT64_MAX;
  bool describes_sites = false;
};

struct Described {
  std::set<std::pair<std::uint64_t, const Kernel*>> pairs;
};

}  // namespace

bool IsStrict() {
  if (is_profiled) {
    EndStrictness(Entry::kNotStrict, "a profiler was using CUPTI");
  }
  return The<Settings>().is_strict;
}

std::uint64_t StrictSeed() { return The<Settings>().seed; }

void EndStrictness(Entry kind, const std::string& why) {
  if (The<Settings>().is_strict.exchange(false)) {
    AddEntry(kind, 0, why);
  }
}

void NotePrivateCaller(const void* caller) {
  if (std::string_view(FileAt(caller)).find("/libcupti") != std::string_view::npos) {
    is_profiled = true;
  }
}

// The finaliser of SplitMix64.
std::uint64_t Mix(std::uint64_t a, std::uint64_t b) {
  std::uint64_t mixed = a * 0x9e3779b97f4a7c15 + b + 1;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

std::uint64_t Hash(std::string_view text, std::uint64_t start) {
  return Mix(start, std::hash<std::string_view>()(text));
}

Site::Site(Condition condition, std::uint64_t place)
    : number_((static_cast<std::uint64_t>(condition) << kConditionShift) | (place >> (64 - kConditionShift))) {}

bool Site::is_disturbed() const {
  const auto& settings = The<Settings>();
  return settings.first_site <= number_ && number_ <= settings.last_site;
}

bool Site::WantsDescription(const Kernel* near) const {
  if (!The<Settings>().describes_sites || !is_disturbed()) {
    return false;
  }
  const auto lock = LockTables();
  return The<Described>().pairs.emplace(number_, near).second;
}

void Site::Describe(const std::string& what, const Kernel* near) const {
  AddEntry(Entry::kSite, number_, what, near != nullptr ? std::string_view(near->symbol) : "");
}

}  // namespace card
