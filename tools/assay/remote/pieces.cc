#include "tools/assay/remote/pieces.h"

#include "tools/assay/remote/listing.h"
#include "tools/assay/tree/overlay.h"

namespace assay {

void SendInPieces(const fs::path& file, const std::string& path, const std::function<void(const Piece&)>& send) {
  Piece piece{path, DiskModeOf(Lstat(file).value_or(FileStat()))};
  if (piece.mode == 0) {
    return;
  }
  if (piece.mode == kModeLink) {
    return send({path, kModeLink, fs::read_symlink(file), true});
  }
  ReadPieces(file, [&](std::string_view bytes) {
    if (piece.bytes.size() >= kMiB) {
      send(std::exchange(piece, {path}));
    }
    piece.bytes += bytes;
  });
  piece.is_last = true;
  send(piece);
}

void WritePiece(const fs::path& file, const Piece& piece) {
  if (piece.mode == 0) {
    return Append(file, piece.bytes);
  }
  fs::create_directories(file.parent_path());
  WriteOverlayFile(file, {piece.mode, piece.bytes});
}

}  // namespace assay
