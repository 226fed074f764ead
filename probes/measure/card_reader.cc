#include "probes/measure/card_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>

#include "records/verdict.h"

namespace measure {
namespace {

constexpr std::int64_t kMiB = 1 << 20;

// A program that draws and holds more than this is a game, or an engine that computes through Vulkan.
constexpr std::int64_t kMostDesktopBytes = 1024 * kMiB;

// Servers that stay on a card, whether or not the driver says that they draw.
constexpr std::array<std::string_view, 10> kResidents = {
    "nvidia-cuda-mps-server", "Xorg",     "Xwayland",    "gnome-shell", "gnome-remote-desktop-daemon",
    "kwin_wayland",           "kwin_x11", "plasmashell", "nxnode.bin",  "dcvagent"};

std::vector<std::string> Pieces(const std::string& text, char separator) {
  std::istringstream stream(text);
  std::vector<std::string> pieces;
  for (std::string piece; std::getline(stream >> std::ws, piece, separator);) {
    pieces.push_back(piece);
  }
  return pieces;
}

std::vector<std::string> Words(const std::string& line) {
  std::istringstream stream(line);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) {
    words.push_back(word);
  }
  return words;
}

// Nothing for a text such as "[N/A]".
std::optional<std::int64_t> LeadingNumber(std::string_view text, std::int64_t unit) {
  std::int32_t number = 0;
  const bool is_number = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return is_number ? std::optional(number * unit) : std::nullopt;
}

// A profile such as 1g.10gb, 1c.3g.20gb or 1g.10gb+me ends with its memory, which is a little under that many GiB.
std::int64_t MemoryOfProfile(const std::string& profile) {
  const std::size_t unit = profile.find("gb");
  return LeadingNumber(profile.substr(profile.rfind('.', unit) + 1), 1'000'000'000).value_or(0);
}

std::string ProgramOf(const std::string& command) {
  if (command.starts_with('[')) {
    return "";
  }
  const std::string path = command.substr(0, command.find(" -"));
  return path.substr(path.rfind('/') + 1);
}

bool IsResident(const CardProcess& process) { return std::ranges::count(kResidents, process.program) > 0; }

bool IsSmall(const CardProcess& process) { return process.memory && *process.memory <= kMostDesktopBytes; }

}  // namespace

std::vector<CardReader::Row> CardReader::Query(const std::string& query, std::size_t fewest_cells) const {
  std::vector<Row> rows;
  for (const std::string& line : Pieces(nvidia_smi_({query, "--format=csv,noheader,nounits"}), '\n')) {
    Row row = Pieces(line, ',');
    if (row.size() >= fewest_cells) {
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

std::vector<CardInfo> CardReader::Cards() const {
  std::vector<CardInfo> cards;
  for (const Row& row :
       Query("--query-gpu=index,uuid,name,driver_version,compute_cap,memory.total,mig.mode.current", 6)) {
    const CardInfo card{.index = row[0],
                        .uuid = row[1],
                        .model = row[2],
                        .driver = row[3],
                        .compute = row[4],
                        .memory = LeadingNumber(row[5], kMiB),
                        .board = row[1]};
    const bool is_divided = row.back() == "Enabled";
    std::ranges::copy(is_divided ? InstancesOf(card) : std::vector{card}, std::back_inserter(cards));
  }
  return cards;
}

// Below "GPU 0: NAME (UUID: GPU-...)" the listing has lines such as "MIG 1g.10gb Device 0: (UUID: MIG-...)".
std::vector<CardInfo> CardReader::InstancesOf(const CardInfo& card) const {
  std::vector<CardInfo> instances;
  std::string board;
  for (const std::string& line : Pieces(nvidia_smi_({"-L"}), '\n')) {
    const std::vector<std::string> words = Words(line);
    const std::string uuid = words.back().substr(0, words.back().find(')'));
    if (words.front() == "GPU") {
      board = uuid;
    } else if (line.starts_with("MIG ") && words.size() > 2 && board == card.uuid) {
      CardInfo instance = card;
      instance.uuid = uuid;
      instance.profile = words[1];
      instance.memory = MemoryOfProfile(instance.profile);
      instances.push_back(std::move(instance));
    }
  }
  return instances;
}

std::vector<CardProcess> CardReader::Work() const {
  std::vector<CardProcess> work;
  for (Row row : Query("--query-compute-apps=gpu_uuid,pid,used_memory,process_name", 2)) {
    row.resize(4);
    work.push_back(
        {.card = row[0], .pid = row[1], .program = ProgramOf(row[3]), .memory = LeadingNumber(row[2], kMiB)});
  }
  std::erase_if(work, IsResident);
  if (std::ranges::any_of(work, IsSmall)) {
    const std::vector<std::string> drawing = PidsThatDraw();
    std::erase_if(work, [&](const CardProcess& process) {
      return IsSmall(process) && std::ranges::count(drawing, process.pid) > 0;
    });
  }
  return work;
}

// Only this report has a process's type: C computes, G draws, and C+G does both.
std::vector<std::string> CardReader::PidsThatDraw() const {
  std::vector<std::string> pids;
  std::string pid;
  for (const std::string& line : Pieces(nvidia_smi_({"-q", "-d", "PIDS"}), '\n')) {
    const std::string value = Words(line).back();
    if (line.starts_with("Process ID")) {
      pid = value;
    } else if (line.starts_with("Type") && value.ends_with('G')) {
      pids.push_back(pid);
    }
  }
  return pids;
}

CardClocks CardReader::Clocks(const std::string& uuid) const {
  const std::string query =
      "--query-gpu=uuid,driver_version,clocks.sm,clocks.mem,clocks_throttle_reasons.active,pcie.link.gen.current,"
      "pcie.link.width.current";
  for (const Row& row : Query(query, 7)) {
    if (row[0] == uuid) {
      return {row[1], row[2], row[3], row[4], fmt::format("gen {} x{}", row[5], row[6])};
    }
  }
  throw records::NotMeasured("nvidia-smi does not describe the card " + uuid);
}

}  // namespace measure
