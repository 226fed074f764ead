#include "tools/assay/remote/served_project.h"

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/base/parallel.h"
#include "tools/assay/sandbox/outputs.h"

namespace assay {
namespace {

// A failed build's log stays, since other gates with that build will name it too.
void SendLogs(const fs::path& folder, RunResult& result, const ServedProject::PieceSender& send) {
  const auto send_log = [&](const Piece& piece) { send(calls::Kind::kLogPiece, piece); };
  const bool is_unbuilt = result.stage == RunResult::Stage::kBuildFailed;
  const bool names_build_log = result.log.filename() == calls::kBuildLog;
  SendInPieces(names_build_log ? result.log : folder / calls::kBuildLog, calls::kBuildLog, send_log);
  SendInPieces(folder / calls::kRunLog, calls::kRunLog, send_log);
  if (!result.log.empty()) {
    result.log = names_build_log ? calls::kBuildLog : calls::kRunLog;
  }
  if (!is_unbuilt && !names_build_log) {
    fs::remove_all(folder);
  }
}

}  // namespace

ServedProject::ServedProject(const fs::path& folder, const std::string& tree, LocalHost::Settings settings)
    : mirror_(folder, tree), settings_(std::move(settings)) {
  fs::remove_all(logs_);
}

ServedProject::~ServedProject() {
  std::error_code next_time;
  fs::remove_all(logs_, next_time);
}

calls::Attached ServedProject::Describe() const { return {mirror_.first(), mirror_.listing_id(), Processors()}; }

calls::Surveyed ServedProject::Do(const calls::Relist& call) {
  mirror_.Relist(call.changes, call.from_nothing, call.algorithm);
  mirror_.Lend(call.lent);
  Mirror::Survey survey = mirror_.Look();
  calls::Surveyed reply{std::move(survey.wanted), std::move(survey.strays)};
  std::ranges::copy_if(call.lent, std::back_inserter(reply.lacking),
                       [&](const std::string& path) { return !Stat(root() / path); });
  return reply;
}

calls::Nothing ServedProject::Do(const calls::Settle& call) {
  snapshot_ = mirror_.Finish();
  snapshot_.problems = call.problems;
  workspace_.emplace(Workspace::Mirror(root(), ParseConfig(call.config_text, call.config_name)));
  workspace_->state();  // Before there are threads to race for it.
  settings_.name = call.host_name;
  settings_.wait_s = call.wait_s;
  settings_.share_card = call.share_card;
  settings_.strict = call.strict;
  settings_.strict_seed = call.strict_seed;
  host_.emplace(*workspace_, snapshot_, settings_);
  return {};
}

calls::Nothing ServedProject::Do(const calls::Open& call) {
  Opened opened{host_.value().Open(call.options), call.options.kind != SandboxOptions::Kind::kKeptCopy};
  const std::scoped_lock lock(mutex_);
  sandboxes_[call.sandbox] = std::move(opened);
  return {};
}

calls::Nothing ServedProject::Do(const calls::Close& call) {
  SandboxNumbered(call.sandbox).sandbox.reset();
  return {};
}

ServedProject::Opened& ServedProject::SandboxNumbered(int number) {
  const std::scoped_lock lock(mutex_);
  return sandboxes_.at(number);
}

void ServedProject::Do(const calls::PutOverlay& call) {
  const std::scoped_lock lock(mutex_);
  for (const int number : call.unused) {
    overlays_.erase(number);
  }
  overlays_[call.number] = std::make_shared<const Overlay>(call.overlay);
}

RunRequest ServedProject::RequestOf(const calls::Request& sent) {
  RunRequest request = sent.rest;
  request.gate = &GateNamed(sent.gate);
  request.logs = logs_ / Sha256(request.logs.native()).substr(0, 16);
  const std::scoped_lock lock(mutex_);
  request.overlay = overlays_.at(sent.overlay);
  return request;
}

RunResult ServedProject::Do(const calls::Run& call, const PieceSender& send) {
  const Opened& opened = SandboxNumbered(call.sandbox);
  const RunRequest request = RequestOf(call.request);
  const std::int64_t start_ns = FileTimeNow(workspace_.value().state());
  RunResult result = call.build_only ? opened.sandbox->Build(request) : opened.sandbox->Run(request);
  SendLogs(request.logs, result, send);
  if (opened.hands_over_outputs && result.finished) {
    SendOutputs(*request.gate, start_ns, send);
  }
  return result;
}

void ServedProject::SendOutputs(const Gate& gate, std::int64_t since_ns, const PieceSender& send) {
  const Strings patterns = HandedOver(gate);
  if (patterns.empty()) {
    return;
  }
  const std::scoped_lock turn(sending_outputs_);
  const Globs declared(patterns);
  Walk(root(), [&](const std::string& path, const FileStat& stat) {
    if (stat.regular() && stat.ctime_ns >= since_ns && declared.Matches(path) && !snapshot_.files.contains(path)) {
      SendInPieces(root() / path, path, [&](const Piece& piece) { send(calls::Kind::kOutputPiece, piece); });
    }
    return stat.folder() && !IsOwnPath(path) && declared.MayMatchInside(path);
  });
}

calls::Batches ServedProject::Do(const calls::BuildTogether& call) {
  std::vector<RunRequest> requests;
  for (const calls::Request& sent : call.requests) {
    requests.push_back(RequestOf(sent));
  }
  calls::Batches reply;
  const auto unbuilt = [&](const Gate& gate) { reply.unbuilt.push_back(gate.name); };
  for (const Gates& batch : SandboxNumbered(call.sandbox).sandbox->BuildTogether(requests, unbuilt)) {
    reply.batches.push_back(NamesOf(batch));
  }
  return reply;
}

}  // namespace assay
