#include "tools/assay/remote/output_receiver.h"

#include <mutex>

#include "tools/assay/base/glob.h"
#include "tools/assay/sandbox/outputs.h"

namespace assay {
namespace {

// Several hosts may send the same output.
void CopyInTurn(const fs::path& from, const fs::path& to) {
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  fs::create_directories(to.parent_path());
  fs::copy_file(from, to, fs::copy_options::overwrite_existing);
}

}  // namespace

bool OutputReceiver::MayWrite(const std::string& path) const {
  const Workspace& workspace = local_.workspace();
  const bool is_plain = !path.starts_with('/') && !Contains("/" + path + "/", "/../");
  const std::string resolved = workspace.PathOf(workspace.root() / path).value_or(path);
  const bool is_taken =
      IsOwnPath(resolved) || local_.snapshot().files.contains(resolved) || Contains("/" + resolved + "/", "/.git/");
  return is_plain && !is_taken && Globs(HandedOver(gate_)).Matches(path);
}

void OutputReceiver::Take(const Piece& piece) {
  try {
    if (piece.mode != 0) {
      arriving_.reset();
      if (piece.mode != kModeLink && MayWrite(piece.path)) {
        arriving_.emplace(local_.workspace().state());
      }
    }
    if (!arriving_) {
      return;
    }
    const fs::path file = arriving_->path() / "output";
    WritePiece(file, piece);
    if (piece.is_last && MayWrite(piece.path)) {
      CopyInTurn(file, local_.workspace().root() / piece.path);
    }
  } catch (const std::runtime_error& error) {
    arriving_.reset();
    local_.settings().remark(Printable(fmt::format("note: the output {} was not kept: {}", piece.path, error.what())));
  }
}

}  // namespace assay
