#include "engine/hash.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>

#include "engine/error.h"
#include "engine/file.h"

namespace engine {

std::string Sha256(std::string_view bytes) {
  std::array<unsigned char, 32> digest{};
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1)
    Refuse(Fault::kUnavailable, "OpenSSL has no SHA-256");
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string FileSha256(const std::string& path) {
  const InputFile file(path);
  std::string hash = Sha256({file.Map().get(), file.size()});
  file.stamp().RefuseChanged();
  return hash;
}

}  // namespace engine
