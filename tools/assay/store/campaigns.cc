#include "tools/assay/store/campaigns.h"

#include <algorithm>

#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using records::MutantResult;

constexpr std::size_t kKeptKeys = 8;

fs::path LatestFile(const Workspace& workspace) { return GeneratedFolder(workspace) / "latest.jsonl"; }

}  // namespace

fs::path GeneratedFolder(const Workspace& workspace) { return workspace.state() / "generated"; }

std::string DigestOfGates(const Config& config, const Tree& tree, const Strings& gates) {
  Digests digests(config, tree);
  Hasher all;
  all.Add("generated");
  for (const std::string& name : gates) {
    const Gate* gate = config.Find(name);
    if (gate == nullptr) {
      return "";
    }
    all.Add(digests.Of(*gate));
  }
  return all.Hex();
}

KeptResults::KeptResults(const Workspace& workspace, const std::string& key)
    : file_(GeneratedFolder(workspace) / "results" / Sha256(key)) {
  const fs::path folder = file_.parent_path();
  fs::create_directories(folder);
  if (const Strings old = ListFolder(folder); old.size() >= kKeptKeys && !Stat(file_)) {
    const auto age = [&](const std::string& name) { return Stat(folder / name).value_or(FileStat()).mtime_ns; };
    fs::remove(folder / std::ranges::min(old, {}, age));
  }
  const std::string text = ReadIfPresent(file_);
  for (const std::string_view line : Split(text, '\n')) {
    try {
      const auto result = records::Read<MutantResult>(line);
      found_[result.mutant] = result;
    } catch (const Refused&) {  // Cut short by a crash. Its mutant is tried again.
    }
  }
}

const MutantResult* KeptResults::Find(const std::string& mutant) const {
  const auto found = found_.find(mutant);
  return found == found_.end() ? nullptr : &found->second;
}

void KeptResults::Add(const MutantResult& result) const { Append(file_, records::Write(result) + "\n"); }

void StoreCampaign(const Workspace& workspace, const GeneratedCampaign& campaign) {
  std::string text = records::Write(campaign.summary) + "\n";
  for (const MutantResult& survivor : campaign.survivors) {
    text += records::Write(survivor) + "\n";
  }
  WriteAtomic(LatestFile(workspace), text);
}

std::optional<GeneratedCampaign> LatestCampaign(const Workspace& workspace, const Tree& tree) {
  const std::string text = ReadIfPresent(LatestFile(workspace));
  const std::vector<std::string_view> lines = Split(text, '\n');
  if (lines.empty()) {
    return std::nullopt;
  }
  GeneratedCampaign campaign{records::Read<records::GeneratedSummary>(lines.front())};
  if (campaign.summary.digest != DigestOfGates(workspace.config(), tree, campaign.summary.gates)) {
    return std::nullopt;
  }
  for (std::size_t i = 1; i < lines.size(); ++i) {
    campaign.survivors.push_back(records::Read<MutantResult>(lines[i]));
  }
  return campaign;
}

}  // namespace assay
