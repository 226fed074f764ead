// Hashes, in lower-case hex.
#pragma once

#include <memory>

#include "tools/assay/base/files.h"

struct evp_md_ctx_st;

namespace assay {

// SHA-1 is here for git's blob ids alone.
enum class Algorithm { kSha1, kSha256 };

class Hasher {
 public:
  explicit Hasher(Algorithm algorithm = Algorithm::kSha256);
  Hasher& Add(std::string_view bytes);
  Hasher& AddFile(const fs::path& path);
  std::string Hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

inline std::string Sha256(std::string_view bytes) { return Hasher().Add(bytes).Hex(); }

// The id that git gives these bytes as a blob.
std::string BlobId(Algorithm algorithm, std::string_view bytes);

// The same for a file as it is on disk, or for a link's target.
std::string BlobIdOfFile(Algorithm algorithm, const fs::path& path, const FileStat& stat);

}  // namespace assay
