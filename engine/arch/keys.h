// The `<architecture>.` keys of a model, and the layer counts that every reader of them needs.
#pragma once

#include "engine/arch/names.h"
#include "engine/gguf/model_file.h"

namespace engine::arch {

inline constexpr std::uint64_t kMaxLayers = 1024;
inline constexpr std::uint64_t kMaxExperts = 4096;

class Keys {
 public:
  explicit Keys(const gguf::ModelFile& file)
      : metadata_(file.metadata()), architecture_(Need(metadata_, &gguf::Metadata::Text, gguf::kArchitectureKey)) {}

  std::string Name(const char* key) const { return architecture_ + key; }

  // A count from 1 to `limit`. Without a fallback the key must be there.
  std::uint64_t Positive(const char* key, std::optional<std::uint64_t> fallback = {},
                         std::uint64_t limit = 1U << 31) const {
    const std::uint64_t count =
        fallback ? metadata_.Count(Name(key)).value_or(*fallback) : Need(metadata_, &gguf::Metadata::Count, Name(key));
    if (count == 0 || count > limit) Refuse(Fault::kOutOfRange, "{} is {}, not from 1 to {}", Name(key), count, limit);
    return count;
  }

  // 0 when the key is absent.
  std::uint64_t Count(const char* key) const { return metadata_.Count(Name(key)).value_or(0); }

  std::uint64_t AllLayers() const { return Positive(key::kLayers, {}, kMaxLayers); }

  // The layers that compute the logits. Draft (NextN) layers come after them.
  std::uint64_t TrunkLayers() const {
    const std::uint64_t drafts = Count(key::kDraftLayers);
    if (drafts >= AllLayers()) {
      Refuse(Fault::kOutOfRange, "{} is {}, of {} layers in all", Name(key::kDraftLayers), drafts, AllLayers());
    }
    return AllLayers() - drafts;
  }

 private:
  const gguf::Metadata& metadata_;
  std::string architecture_;
};

}  // namespace engine::arch
