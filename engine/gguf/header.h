// The header of one GGUF file, versions 2 and 3.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/checked.h"
#include "engine/file.h"
#include "engine/gguf/metadata.h"
#include "engine/quant/type.h"

namespace engine::gguf {

inline constexpr std::string_view kMagic = "GGUF";
inline constexpr const char* kAlignmentKey = "general.alignment";
inline constexpr const char* kArchitectureKey = "general.architecture";

inline constexpr std::uint64_t kFirstReadBytes = 16 * kKiB;
inline constexpr std::uint64_t kMaxHeaderBytes = 256 * kMiB;
inline constexpr std::uint64_t kMaxKeys = 1 << 16;
inline constexpr std::uint64_t kMaxTensors = 1 << 20;
inline constexpr std::uint64_t kMaxNameBytes = 65535;
inline constexpr std::uint64_t kMaxDimensions = 4;
inline constexpr std::uint64_t kMaxArrayDepth = 16;

using Shape = std::vector<std::uint64_t>;  // The length of a row comes first.

// "[256, 512]"
std::string ShapeText(const Shape& shape);

struct TensorInfo {
  std::string name;
  Type type = Type::kF32;
  Shape shape;
  std::uint64_t offset = 0;  // From the start of its file.
  std::size_t shard = 0;

  // Refuses an unknown type, naming the tensor.
  std::uint64_t Bytes() const;
};

struct Header {
  std::uint32_t version = 0;
  Metadata metadata;
  std::vector<TensorInfo> tensors;
  std::uint64_t bytes_read = 0;
};

// The alignment of tensor data that `metadata` asks for. Refuses one that is not a power of two.
std::uint64_t Alignment(const Metadata& metadata);

// Reads a prefix that doubles only while the header needs more: at most twice the header, or kFirstReadBytes. Every
// tensor of a known type is checked to lie within the source. Any input either parses or throws Error.
Header ReadHeader(const ByteSource& source);

}  // namespace engine::gguf
