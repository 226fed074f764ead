#include "tools/assay/base/hash.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <array>
#include <span>

namespace assay {
namespace {

// A bundled OpenSSL would look for its configuration, which can load code, under the path where it was packaged.
[[maybe_unused]] const int kStarted = OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);

void Check(int status) {
  if (status != 1) {
    throw Refused("OpenSSL cannot hash on this machine");
  }
}

Hasher BlobHasher(Algorithm algorithm, std::int64_t size) {
  Hasher hasher(algorithm);
  hasher.Add(fmt::format("blob {}{}", size, '\0'));
  return hasher;
}

}  // namespace

Hasher::Hasher(Algorithm algorithm) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  static const EVP_MD* const kSha1 = EVP_MD_fetch(nullptr, "SHA1", nullptr);
  static const EVP_MD* const kSha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  Check(EVP_DigestInit_ex(context_.get(), algorithm == Algorithm::kSha1 ? kSha1 : kSha256, nullptr));
}

Hasher& Hasher::Add(std::string_view bytes) {
  Check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
  return *this;
}

Hasher& Hasher::AddFile(const fs::path& path) {
  ReadPieces(path, [this](std::string_view piece) { Add(piece); });
  return *this;
}

std::string Hasher::Hex() {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  Check(EVP_DigestFinal_ex(context_.get(), digest.data(), &size));
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : std::span(digest).first(size)) {
    hex += {kDigits[byte / 16], kDigits[byte % 16]};
  }
  return hex;
}

std::string BlobId(Algorithm algorithm, std::string_view bytes) {
  return BlobHasher(algorithm, static_cast<std::int64_t>(bytes.size())).Add(bytes).Hex();
}

std::string BlobIdOfFile(Algorithm algorithm, const fs::path& path, const FileStat& stat) {
  if (stat.link()) {
    return BlobId(algorithm, fs::read_symlink(path).native());
  }
  return BlobHasher(algorithm, stat.size).AddFile(path).Hex();
}

}  // namespace assay
