#include "tools/assay/policy/head_content.h"

#include "tools/assay/tree/workspace.h"

namespace assay {
namespace {

constexpr std::size_t kMostWritten = 100, kMostViews = 100;

}  // namespace

HeadContent::HeadContent(const Git& git, const Config& config, const Tree& tree, const Tree& removed,
                         const Evidence& evidence)
    : git_(git), config_(config), removed_(removed), whole_(&views_.try_emplace({}, config, tree).first->second) {
  for (const records::EvidenceTree& listing : evidence.trees) {
    listings_.try_emplace(listing.tree, listing);
    NameSet& written = written_[listing.tree];
    for (const std::string& path : listing.written) {
      const Entry* entry = FindEntry(tree, path);
      if (entry != nullptr && entry->mode == kModeFile && written.size() < kMostWritten) {
        written.insert(path);
      }
    }
  }
}

HeadContent::View& HeadContent::ViewWithout(const NameSet& written) {
  Tree tree = whole_->tree;
  std::erase_if(tree, [&](const Entry& entry) {
    return written.contains(entry.path) &&
           IsOwnWriting(git_.Blobs({entry.id}, 64 * kMiB).front().value_or("too large"));
  });
  return views_.try_emplace(written, config_, std::move(tree)).first->second;
}

HeadContent::View& HeadContent::ViewOf(const GateResult& result) {
  const NameSet& written = written_[result.tree];
  if (const auto known = views_.find(written); known != views_.end()) {
    return known->second;
  }
  return views_.size() > kMostViews ? *whole_ : ViewWithout(written);
}

bool HeadContent::IsTreeOf(const GateResult& result) {
  View& view = ViewOf(result);
  if (view.id.empty()) {
    view.id = TreeId(view.tree);
  }
  return view.id == result.tree;
}

bool HeadContent::HasInputsOf(const GateResult& result, const Gate& gate) {
  return result.digest == ViewOf(result).digests.Of(gate);
}

const Strings& HeadContent::ChangedSince(const GateResult& result, const Config& config, const Gate& gate) {
  const auto [answer, is_new] = changed_.try_emplace({result.tree, &config, gate.inputs});
  if (is_new && !IsTreeOf(result)) {
    answer->second = ViewOf(result).lister.ChangedSince(listings_[result.tree], Inputs(config, gate), removed_);
  }
  return answer->second;
}

}  // namespace assay
