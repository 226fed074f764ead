// libFuzzer target: any bytes either parse or are refused with an Error, and what parses can be read in full.
#include <cstdlib>

#include "engine/gguf/header.h"

namespace {

using engine::gguf::Metadata;

void TryGetter(const Metadata& metadata, const std::string& key, auto getter) {
  try {
    (metadata.*getter)(key);
  } catch (const engine::Error&) {  // The value is of another kind.
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  engine::gguf::Header header;
  try {
    header = engine::gguf::ReadHeader(engine::MemorySource({reinterpret_cast<const char*>(data), size}));
  } catch (const engine::Error&) {
    return 0;
  }
  for (const auto& [key, value] : header.metadata.values) {
    value.Summary();
    TryGetter(header.metadata, key, &Metadata::Integers);
    TryGetter(header.metadata, key, &Metadata::Reals);
    TryGetter(header.metadata, key, &Metadata::Texts);
  }
  for (const engine::gguf::TensorInfo& tensor : header.tensors) {
    if (engine::FindTraits(tensor.type) != nullptr && tensor.offset + tensor.Bytes() > size) std::abort();
  }
  return 0;
}
