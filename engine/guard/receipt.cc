#include "engine/guard/receipt.h"

#include <unistd.h>

#include "engine/checked.h"
#include "engine/file.h"
#include "engine/json.h"

namespace engine::guard {
namespace {

constexpr int kVersion = 1;

std::string Foreign(const Json& receipt, const Key& key) {
  if (receipt.at("version") != kVersion) return "it is of another version";
  Key stored = receipt.at("key").get<Key>();
  for (const auto& [name, value] : key) {
    if (stored[name] != value) return fmt::format("its {} differs", name);
  }
  return stored == key ? "" : "it stands for other conditions";
}

}  // namespace

std::string Objection(const std::string& path, const Key& key) {
  if (access(path.c_str(), F_OK) != 0) return "there is no receipt";
  try {
    const std::string foreign =
        ReadJson(ReadFile(path, kMiB), "a receipt", [&](const Json& receipt) { return Foreign(receipt, key); });
    return foreign.empty() ? "" : "the receipt is foreign: " + foreign;
  } catch (const Error& error) {
    return fmt::format("the receipt is damaged: {}", error.what());
  }
}

void WriteReceipt(const std::string& path, const Key& key, const Comparison& comparison) {
  const Json measured = {{"positions", comparison.positions},
                         {"min_cosine", comparison.min_cosine},
                         {"max_kl", comparison.max_kl},
                         {"rerouted", comparison.rerouted}};
  WriteFile(path, Json{{"version", kVersion}, {"key", key}, {"measured", measured}}.dump(2) + "\n");
}

}  // namespace engine::guard
