// Copies between the host and a card, by each of the engine's paths.
#include <algorithm>
#include <cstring>
#include <deque>
#include <optional>

#include "engine/io/pages.h"
#include "probes/card_arms.h"
#include "probes/measure/pcie.h"
#include "probes/pattern.h"

namespace probes {
namespace {

using engine::cuda::Buffer;
using engine::cuda::HostBytes;

constexpr std::uint64_t kMiB = 1 << 20;

struct Settings {
  std::string bytes = "256MiB", chunk = std::to_string(engine::cuda::RingShape().chunk_bytes), card = "0";
  std::string threads = std::to_string(engine::cuda::RingShape().threads);
};

class Copies {
 public:
  Copies(Probe& probe, std::uint64_t bytes, const std::string& card)
      : probe_(probe), bytes_(bytes), card_(OpenCard(card)) {
    WritePattern(pinned_.span(), workers_);
  }

  void AddPinned(const char* name, std::size_t copies) {
    AddUpload(name, copies, [this](const Buffer& target) { card_->Upload(pinned_.span(), target); });
  }

  void AddPageable() {
    AddUpload("pageable", 1, [this, source = Patterned()](const Buffer& target) { card_->Upload(source, target); });
  }

  void AddRegistered() {
    const std::span<std::byte> source = Patterned();
    registrations_.push_back(card_->Register(source));
    AddUpload("registered", 1, [this, source](const Buffer& target) { card_->Upload(source, target); });
  }

  void AddStaged(std::size_t threads, std::uint64_t chunk) {
    ring_ = card_->MakeRing({threads, chunk});
    AddUpload("staged", 1, [this, source = Patterned()](const Buffer& target) {
      ring_->Upload(source, target);
    }).threads = static_cast<std::int64_t>(threads);
  }

  void AddReadbacks() {
    const Buffer source = card_->Allocate(bytes_), poison = card_->Allocate(bytes_);
    card_->Upload(pinned_.span(), source);
    card_->Fill(poison, kPoison);
    const auto add = [&](const std::string& name, const std::function<std::span<std::byte>()>& destination) {
      const auto target = std::make_shared<std::span<std::byte>>();
      probe_.Add(
          Described(readbacks_.emplace_back(), *card_, name, bytes_), [=] { *target = destination(); },
          [this, source, target] { card_->Download(source, *target); },
          [this, target] { return CheckPattern(*target, workers_); }, "readback " + name);
    };
    // Pages that nothing has touched are zero, and each is faulted in on the clock.
    add("fresh", [this] { return fresh_.emplace(bytes_).span(); });
    add("written", [target = pages_.emplace_back(bytes_).span()] {
      std::memset(target.data(), kPoison, target.size());
      return target;
    });
    // Spoilt by the card and not by the processor, whose dirty cache lines would slow the copy.
    add("pinned", [this, poison] {
      card_->Download(poison, landing_.span());
      return landing_.span();
    });
  }

  int Run() {
    return probe_.Run(card_->Info().uuid, [this](records::Verdict) { return CompareWithLink(); });
  }

 private:
  Probe::Conclusion CompareWithLink() {
    std::vector<records::BusTiming*> results;
    for (records::BusTiming& result : uploads_) results.push_back(&result);
    for (records::BusTiming& result : readbacks_) results.push_back(&result);
    const records::BusTiming& fastest = *std::ranges::max(results, {}, &records::BusTiming::gb_per_s);
    const measure::LinkUse link = measure::LinkThatCarried(probe_.links_seen(), fastest.gb_per_s);
    if (link.link.empty()) return {"link: the witnesses saw no PCIe link that could have carried these copies\n"};
    for (records::BusTiming* result : results) {
      result->link_gb_per_s = link.gb_per_s;
      result->link_share = result->gb_per_s / link.gb_per_s;
    }
    return {fmt::format("link: PCIe {} could carry {:.1f} GB/s, and the fastest arm reached {:.0f}% of that\n",
                        link.link, link.gb_per_s, 100 * fastest.link_share)};
  }

  std::span<std::byte> Patterned() {
    const std::span<std::byte> bytes = pages_.emplace_back(bytes_).span();
    WritePattern(bytes, workers_);
    return bytes;
  }

  records::H2dCopy& AddUpload(const char* name, std::size_t copies, const std::function<void(const Buffer&)>& upload) {
    std::vector<Buffer> targets;
    while (targets.size() < copies) targets.push_back(card_->Allocate(bytes_));
    records::H2dCopy& result = Described(uploads_.emplace_back(), *card_, name, bytes_ * copies);
    const auto spoil = [this, targets] {
      for (const Buffer& target : targets) card_->Fill(target, kPoison);
    };
    const auto check = [this, targets] {
      std::string wrong;
      for (std::size_t i = 0; i < targets.size() && wrong.empty(); ++i) {
        std::memset(landing_.span().data(), kPoison,
                    bytes_);  // Or a download that did nothing would show the last one.
        card_->Download(targets[i], landing_.span());
        wrong = CheckPattern(landing_.span(), workers_);
      }
      return wrong;
    };
    probe_.Add(result, spoil, [=] { std::ranges::for_each(targets, upload); }, check);
    return result;
  }

  Probe& probe_;
  const std::uint64_t bytes_;
  const std::unique_ptr<engine::cuda::Card> card_;
  engine::Workers workers_{std::min<std::size_t>(engine::AvailableThreads(), 8)};
  const HostBytes pinned_ = card_->AllocatePinned(bytes_), landing_ = card_->AllocatePinned(bytes_);
  std::deque<engine::io::Pages> pages_;
  std::optional<engine::io::Pages> fresh_;
  std::vector<HostBytes> registrations_;
  std::unique_ptr<engine::cuda::Ring> ring_;
  std::deque<records::H2dCopy> uploads_;
  std::deque<records::H2dReadback> readbacks_;
};

int Run(Probe& probe, const Settings& settings) {
  const std::vector<std::string> arms =
      probe.Arms({"pinned", "pageable", "registered", "staged", "sustained", "readback"});
  const std::uint64_t threads = Amount("--threads", settings.threads, 1, 256),
                      chunk = Amount("--chunk-bytes", settings.chunk, 4096, 64 * kMiB);
  const std::uint64_t bytes = Amount("--bytes", settings.bytes, 8, 8192 * kMiB);
  Copies copies(probe, bytes, settings.card);
  for (const std::string& arm : arms) {
    if (arm == "pinned") copies.AddPinned("pinned", 1);
    if (arm == "pageable") copies.AddPageable();
    if (arm == "registered") copies.AddRegistered();
    if (arm == "staged") copies.AddStaged(threads, chunk);
    if (arm == "sustained") copies.AddPinned("sustained", 8);
    if (arm == "readback") copies.AddReadbacks();
  }
  return copies.Run();
}

}  // namespace
}  // namespace probes

int main(int argc, char** argv) {
  probes::Settings settings;
  return probes::Probe::Main(argc, argv,
                             {"Times copies between the host and a card, and checks every byte of each.",
                              "assay probe h2d --arm pinned,staged",
                              "Some of pinned,pageable,registered,staged,sustained,readback; all by default",
                              {{"--bytes", "The size of one copy", &settings.bytes},
                               {"--threads", "Threads that fill the ring of `staged`", &settings.threads},
                               {"--chunk-bytes", "The size of each buffer in that ring", &settings.chunk},
                               {"--card", "The index among the visible cards", &settings.card}},
                              records::KindsOf<records::H2dCopy, records::H2dReadback>()},
                             [&](probes::Probe& probe) { return probes::Run(probe, settings); });
}
