#include "tools/assay/evidence/block.h"

#include <openssl/evp.h>
#include <zlib.h>

#include <algorithm>
#include <memory>

#include "tools/assay/base/hash.h"
#include "tools/assay/evidence/table.h"

namespace assay {
namespace {

constexpr std::string_view kBegin = "<!-- assay-evidence begin ", kVersion = "1 -->";
constexpr std::string_view kPayload = "<!-- assay-evidence payload", kChecksum = "sha256 ",
                           kEnd = "assay-evidence end -->";
constexpr std::size_t kMostBlocks = 1000;

unsigned char* Bytes(char* text) { return reinterpret_cast<unsigned char*>(text); }
const unsigned char* Bytes(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string_view Bare(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of("> \t"), line.size()));
  return Trim(line);
}

// Calls `visit` with each line and where it starts, without making a list of them.
void EachLine(std::string_view text, const std::function<void(std::string_view line, std::size_t start)>& visit) {
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end =
        std::ranges::find_if(text.substr(start), [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    visit(text.substr(start, end - start), start);
    start = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
  }
}

// What is left of a text whatever quoted it.
std::string Normal(std::string_view text) {
  std::string normal;
  EachLine(text, [&](std::string_view line, std::size_t) {
    if (!Bare(line).empty()) normal.append(Bare(line)).append("\n");
  });
  return normal;
}

std::string Pack(const std::string& payload) {
  std::string packed(compressBound(payload.size()), '\0');
  uLongf size = packed.size();
  if (compress2(Bytes(packed.data()), &size, Bytes(payload), payload.size(), Z_BEST_COMPRESSION) != Z_OK)
    throw std::bad_alloc();
  std::string text(4 * (size / 3 + 2), '\0');
  text.resize(EVP_EncodeBlock(Bytes(text.data()), Bytes(packed), static_cast<int>(size)));
  return text;
}

}  // namespace

std::string WriteBlock(const std::string& table, const std::string& payload) {
  constexpr std::size_t kWidth = 100;
  const std::string packed = Pack(payload);
  std::string text = fmt::format("{}{}\n\n{}{}\n", kBegin, kVersion, table, kPayload);
  for (std::size_t at = 0; at < packed.size(); at += kWidth) text += packed.substr(at, kWidth) + "\n";
  return fmt::format("{}{}{}\n{}\n", text, kChecksum, Sha256(packed), kEnd);
}

std::string WriteBlock(const Evidence& evidence) {
  const std::string payload = evidence.Payload();
  Evidence as_read;  // Writing may mend text that is not UTF-8.
  as_read.AddPayload(payload);
  return WriteBlock(RenderTable(as_read), payload);
}

std::vector<BlockText> FindBlocks(std::string_view text) {
  std::vector<BlockText> blocks;
  std::optional<std::size_t> open;
  std::size_t number = 0;
  EachLine(text, [&](std::string_view line, std::size_t start) {
    ++number;
    // A block pasted at the end of a line of prose starts there.
    const std::size_t marker = line.rfind(kBegin);
    if (marker != std::string_view::npos && Trim(line).ends_with("-->") && line.size() - marker < kBegin.size() + 20) {
      if (blocks.size() == kMostBlocks) throw Refused(fmt::format("more than {} evidence blocks", kMostBlocks));
      open = start + marker;
      blocks.push_back({.line = number, .quoted = Trim(line).starts_with('>')});
    }
    if (!open) return;
    const bool last = Bare(line).starts_with(kEnd);
    blocks.back().text = text.substr(*open, start + (last ? line.find(kEnd) + kEnd.size() : line.size()) - *open);
    blocks.back().whole = last;
    if (last) open.reset();
  });
  return blocks;
}

std::string BlockReader::Unpack(const BlockText& block) {
  const std::string normal = Normal(block.text.substr(std::min(block.text.rfind(kPayload), block.text.size())));
  const std::size_t sum = normal.rfind("\n" + std::string(kChecksum));
  if (sum == std::string::npos || sum <= kPayload.size()) throw Refused("has no payload or no checksum");
  std::string packed = normal.substr(kPayload.size(), sum - kPayload.size());
  std::erase(packed, '\n');
  if (normal.substr(sum + 1) != fmt::format("{}{}\n{}\n", kChecksum, Sha256(packed), kEnd))
    throw Refused("fails its checksum");

  std::string bytes(packed.size(), '\0');
  bytes.resize(std::max(0, EVP_DecodeBlock(Bytes(bytes.data()), Bytes(packed), static_cast<int>(packed.size()))));
  const auto payload = std::make_unique_for_overwrite<char[]>(room_ + 1);
  uLongf size = room_ + 1;
  const int status = uncompress(Bytes(payload.get()), &size, Bytes(bytes), bytes.size());
  if (size > room_)
    throw Refused(fmt::format("unpacks to more than the limit of {} MiB for all blocks", kMaxPayloadBytes / kMiB));
  if (status != Z_OK) throw Refused("has a payload that cannot be unpacked");
  room_ -= size;
  return {payload.get(), size};
}

Evidence BlockReader::Read(const BlockText& block) {
  const std::size_t first_end = std::min(block.text.find_first_of("\r\n"), block.text.size());
  if (const std::string_view version = Trim(block.text.substr(kBegin.size(), first_end - kBegin.size()));
      version != kVersion) {
    throw Refused(
        fmt::format("is of version {}, and this assay reads 1; upgrade assay", Printable(Trim(version, " ->"))));
  }
  if (!block.whole) throw Refused("is cut short");
  const std::string payload = Unpack(block);
  Evidence evidence;
  try {
    evidence.AddPayload(payload);
  } catch (const Refused& error) {
    throw Refused(fmt::format("holds a bad record: {}", error.what()));
  }
  const std::string_view table = block.text.substr(first_end, block.text.rfind(kPayload) - first_end);
  if (Normal(table) != Normal(RenderTable(evidence))) throw Refused("has a table that disagrees with its payload");
  return evidence;
}

void BlockReader::ReadAll(std::string_view text, const std::string& file, Evidence& into) {
  const std::vector<BlockText> blocks = FindBlocks(text);
  for (const BlockText& block : blocks) {
    try {
      into.AddPayload(Read(block).Payload());
    } catch (const Refused& error) {
      throw Refused(
          fmt::format("{}:{}: the evidence block {}; paste it again, unedited", file, block.line, error.what()));
    }
  }
  // A block that lost its first line may be the one that shows a failure.
  std::size_t ends = 0;
  EachLine(text, [&](std::string_view line, std::size_t) { ends += Bare(line).starts_with(kEnd) ? 1 : 0; });
  if (ends > blocks.size())
    throw Refused(fmt::format("{}: an evidence block lacks its first line; paste it again, unedited", file));
}

}  // namespace assay
