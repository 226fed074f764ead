// SHA-256, as sha256sum prints it.
#pragma once

#include <string>
#include <string_view>

namespace engine {

std::string Sha256(std::string_view bytes);
std::string FileSha256(const std::string& path);

}  // namespace engine
