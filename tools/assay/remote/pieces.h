// A file of any size as a row of messages.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

struct Piece {
  std::string path;
  std::uint32_t mode = 0;  // Only the first piece of a file has one.
  std::string bytes;       // A link's target.
  bool is_last = false;
};
void Carry(auto& wire, Piece& piece) {
  auto& [path, mode, bytes, is_last] = piece;
  wire(path, mode, bytes, is_last);
}

// Sends nothing for what is neither a file nor a link. `path` is its name at the other end.
void SendInPieces(const fs::path& file, const std::string& path, const std::function<void(const Piece&)>& send);

// The first piece replaces whatever is at `file`.
void WritePiece(const fs::path& file, const Piece& piece);

}  // namespace assay
