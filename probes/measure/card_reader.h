// The state of the machine's cards, as nvidia-smi reports it.
//
// The harness, which hands cards out, and the witness, which judges a measurement, both read it here, so that they
// agree on what a card is and on when it is in use.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace measure {

// What CUDA would offer as one device: a whole card, or one MIG instance of a card that is divided.
struct CardInfo {
  std::string index;  // nvidia-smi's, of the whole card.
  std::string uuid;
  std::string model;
  std::string driver;
  std::string compute;
  std::optional<std::int64_t> memory;  // In bytes. A card that shares the host's memory reports none.
  std::string board;                   // The whole card's UUID.
  std::string profile;                 // Of an instance, such as 1g.10gb.

  std::string name() const { return profile.empty() ? model : model + " MIG " + profile; }
};

struct CardProcess {
  std::string card;  // A UUID. For a process on a MIG instance, it is the whole card's.
  std::string pid;
  std::string program;                 // Without its folder and arguments. Empty in a container that cannot see it.
  std::optional<std::int64_t> memory;  // In bytes.
};

struct CardClocks {
  std::string driver;
  std::string sm_mhz;
  std::string memory_mhz;
  std::string throttling;
  std::string pcie_link;
};

// Each function throws records::NotMeasured when the driver gives no answer.
class CardReader {
 public:
  // Gives what nvidia-smi prints for these arguments, or throws records::NotMeasured.
  using Tool = std::function<std::string(const std::vector<std::string>& arguments)>;
  explicit CardReader(Tool nvidia_smi) : nvidia_smi_(std::move(nvidia_smi)) {}

  // In nvidia-smi's order. A divided card gives its instances, and nothing if it has none.
  std::vector<CardInfo> Cards() const;

  // The processes that compute on any card. It leaves out those that are always there: the programs of a desktop, and
  // an MPS server, whose clients are listed by themselves.
  std::vector<CardProcess> Work() const;

  CardClocks Clocks(const std::string& uuid) const;

 private:
  using Row = std::vector<std::string>;
  std::vector<Row> Query(const std::string& query, std::size_t fewest_cells) const;
  std::vector<CardInfo> InstancesOf(const CardInfo& card) const;
  std::vector<std::string> PidsThatDraw() const;

  Tool nvidia_smi_;
};

}  // namespace measure
