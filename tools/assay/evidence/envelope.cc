#include "tools/assay/evidence/envelope.h"

#include <openssl/evp.h>
#include <zlib.h>

#include <algorithm>
#include <memory>

#include "tools/assay/base/hash.h"
#include "tools/assay/base/regex.h"

namespace assay {
namespace {

constexpr std::string_view kChecksum = "sha256 ";
constexpr std::size_t kMostBlocks = 1000;

struct Markers {
  explicit Markers(const BlockForm& form)
      : begin(fmt::format("<!-- assay-{} begin ", form.name)),
        payload(fmt::format("<!-- assay-{} payload", form.name)),
        end(fmt::format("assay-{} end -->", form.name)) {}
  std::string begin, payload, end;
};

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
    if (!Bare(line).empty()) {
      normal.append(Bare(line)).append("\n");
    }
  });
  return normal;
}

std::string Pack(const std::string& payload) {
  std::string packed(compressBound(payload.size()), '\0');
  uLongf size = packed.size();
  if (compress2(Bytes(packed.data()), &size, Bytes(payload), payload.size(), Z_BEST_COMPRESSION) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string text(4 * (size / 3 + 2), '\0');
  text.resize(EVP_EncodeBlock(Bytes(text.data()), Bytes(packed), static_cast<int>(size)));
  return text;
}

std::string Unpack(const BlockText& block, const Markers& markers, std::size_t& room) {
  const std::string normal = Normal(block.text.substr(std::min(block.text.rfind(markers.payload), block.text.size())));
  const std::size_t sum = normal.rfind("\n" + std::string(kChecksum));
  if (sum == std::string::npos || sum <= markers.payload.size()) {
    throw Refused("has no payload or no checksum");
  }
  std::string packed = normal.substr(markers.payload.size(), sum - markers.payload.size());
  std::erase(packed, '\n');
  if (normal.substr(sum + 1) != fmt::format("{}{}\n{}\n", kChecksum, Sha256(packed), markers.end)) {
    throw Refused("fails its checksum");
  }

  std::string bytes(packed.size(), '\0');
  bytes.resize(std::max(0, EVP_DecodeBlock(Bytes(bytes.data()), Bytes(packed), static_cast<int>(packed.size()))));
  const auto payload = std::make_unique_for_overwrite<char[]>(room + 1);
  uLongf size = room + 1;
  const int status = uncompress(Bytes(payload.get()), &size, Bytes(bytes), bytes.size());
  if (size > room) {
    throw Refused(fmt::format("unpacks to more than the limit of {} MiB for all blocks", kMaxPayloadBytes / kMiB));
  }
  if (status != Z_OK) {
    throw Refused("has a payload that cannot be unpacked");
  }
  room -= size;
  return {payload.get(), size};
}

}  // namespace

std::string Wrap(const BlockForm& form, int version, const std::string& table, const std::string& payload) {
  constexpr std::size_t kWidth = 100;
  const Markers markers(form);
  const std::string packed = Pack(payload);
  std::string text = fmt::format("{}{} -->\n\n{}{}\n", markers.begin, version, table, markers.payload);
  for (std::size_t at = 0; at < packed.size(); at += kWidth) {
    text += packed.substr(at, kWidth) + "\n";
  }
  return fmt::format("{}{}{}\n{}\n", text, kChecksum, Sha256(packed), markers.end);
}

std::vector<BlockText> FindBlocks(std::string_view text, const BlockForm& form) {
  const Markers markers(form);
  std::vector<BlockText> blocks;
  std::optional<std::size_t> open;
  std::size_t number = 0;
  EachLine(text, [&](std::string_view line, std::size_t start) {
    ++number;
    // A block pasted at the end of a line of prose starts there.
    const std::size_t marker = line.rfind(markers.begin);
    if (marker != std::string_view::npos && Trim(line).ends_with("-->") &&
        line.size() - marker < markers.begin.size() + 20) {
      if (blocks.size() == kMostBlocks) {
        throw Refused(fmt::format("more than {} {} blocks", kMostBlocks, form.name));
      }
      open = start + marker;
      blocks.push_back({.line = number, .quoted = Trim(line).starts_with('>')});
    }
    if (!open) {
      return;
    }
    const bool last = Bare(line).starts_with(markers.end);
    const std::size_t length = last ? line.find(markers.end) + markers.end.size() : line.size();
    blocks.back().text = text.substr(*open, start + length - *open);
    blocks.back().whole = last;
    if (last) {
      open.reset();
    }
  });
  return blocks;
}

void EachBlock(std::string_view text, const BlockForm& form, const std::string& file,
               const std::function<void(const BlockText&)>& read) {
  const std::vector<BlockText> blocks = FindBlocks(text, form);
  for (const BlockText& block : blocks) {
    try {
      read(block);
    } catch (const Refused& error) {
      throw Refused(
          fmt::format("{}:{}: the {} block {}; paste it again, unedited", file, block.line, form.name, error.what()));
    }
  }
  // A block that lost its first line may be the one that shows a failure.
  const Markers markers(form);
  std::size_t ends = 0;
  EachLine(text, [&](std::string_view line, std::size_t) { ends += Bare(line).starts_with(markers.end) ? 1 : 0; });
  if (ends > blocks.size()) {
    throw Refused(fmt::format("{}: one {} block lacks its first line; paste it again, unedited", file, form.name));
  }
  // So may one that is joined into a line, or escaped for JSON or HTML. Its checksum and last words survive that.
  Regex tail(fmt::format(R"((?s){}[0-9a-f]{{64}}.{{1,40}}?assay-{} end)", kChecksum, form.name));
  std::size_t from = 0;
  for (std::size_t i = 0; i <= blocks.size(); ++i) {
    const std::size_t to = i < blocks.size() ? blocks[i].text.data() - text.data() : text.size();
    if (tail.Search(text.substr(from, to - from))) {
      throw Refused(fmt::format(
          "{}: one {} block has lost its line breaks, or is escaped as in JSON or HTML; give it as plain text", file,
          form.name));
    }
    if (i < blocks.size()) {
      from = to + blocks[i].text.size();
    }
  }
}

void Unwrap(const BlockText& block, const BlockForm& form, std::size_t& room,
            const std::function<std::string(int version, const std::string& payload)>& render) {
  const Markers markers(form);
  const std::size_t first_end = std::min(block.text.find_first_of("\r\n"), block.text.size());
  const std::string_view stated = Trim(block.text.substr(markers.begin.size(), first_end - markers.begin.size()));
  int version = form.newest;
  while (version > 0 && stated != fmt::format("{} -->", version)) {
    --version;
  }
  if (version == 0) {
    throw Refused(fmt::format("is of version {}, and this assay reads up to {}; upgrade assay",
                              Printable(Trim(stated, " ->")), form.newest));
  }
  if (!block.whole) {
    throw Refused("is cut short");
  }
  const std::string payload = Unpack(block, markers, room);
  std::string rendered;
  try {
    rendered = render(version, payload);
  } catch (const Refused& error) {
    throw Refused(fmt::format("holds a bad record: {}", error.what()));
  }
  const std::string_view table = block.text.substr(first_end, block.text.rfind(markers.payload) - first_end);
  if (Normal(table) != Normal(rendered)) {
    throw Refused("has a table that disagrees with its payload");
  }
}

}  // namespace assay
