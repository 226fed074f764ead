#include "tools/assay/evidence/receipt.h"

#include <algorithm>

#include "tools/assay/base/hash.h"
#include "tools/assay/evidence/envelope.h"
#include "tools/assay/evidence/markdown.h"

namespace assay {
namespace {

using records::ReviewReceipt;

// A reader renders this again and compares, so for version 1 it must never change by a byte.
std::string Render(const Seal& seal) {
  const auto receipt = records::Read<ReviewReceipt>(seal.body);
  std::string text = fmt::format("### assay review: {}\n\n- Content {}, as in commit {}\n", Name(receipt.verdict),
                                 Code(receipt.tree.substr(0, 12)), Code(receipt.commit.substr(0, 12)));
  for (const std::string& finding : receipt.must_fix) {
    text += fmt::format("- **Must fix** `{}`: {}\n", FindingId(receipt, finding), Code(finding, kMaxFindingBytes));
  }
  for (const std::string& note : receipt.notes) {
    text += fmt::format("- Note: {}\n", Code(note, kMaxFindingBytes));
  }
  for (const std::string& id : receipt.closes) {
    text += fmt::format("- Closes {}\n", Code(id));
  }
  for (const std::string& ticket : receipt.tickets) {
    text += fmt::format("- Ticket {}\n", Code(ticket));
  }
  return text + "\n" + SignedLine(seal.key);
}

}  // namespace

std::string FindingId(const ReviewReceipt& receipt, const std::string& finding) {
  return Sha256(fmt::format("{}\n{}\n{}", receipt.tree, receipt.made_us, finding)).substr(0, 8);
}

std::string WriteReceipt(const Seal& seal) { return Wrap(kReceiptForm, 1, Render(seal), seal.Payload()); }

void FindReceipts(std::string_view text, const std::string& file, std::size_t& room, std::vector<Seal>& into) {
  EachBlock(text, kReceiptForm, file, [&](const BlockText& block) {
    Seal seal;
    Unwrap(block, kReceiptForm, room,
           [&](int, const std::string& payload) { return Render(seal = Seal::Of(payload)); });
    if (seal.key.empty()) {
      throw Refused("is not signed");
    }
    if (std::ranges::count(into, seal) == 0) {
      into.push_back(std::move(seal));
    }
  });
}

std::vector<Seal> ReadReceipts(const Strings& files, std::vector<Seal> into) {
  std::size_t room = kMaxPayloadBytes;
  for (const std::string& file : files) {
    FindReceipts(ReadText(file, kMaxBodyBytes), file, room, into);
  }
  return into;
}

}  // namespace assay
