#include "engine/gguf/header.h"

#include <algorithm>
#include <bit>

#include "engine/bytes.h"
#include "engine/text.h"

namespace engine::gguf {
namespace {

constexpr std::uint64_t kDefaultAlignment = 32;
constexpr std::string_view kLfsPointer = "version https://git-lfs";

// A position in a prefix of the source that grows on demand. A view that it returns dies at the next call.
class Cursor {
 public:
  explicit Cursor(const ByteSource& source) : source_(source) {}

  std::uint64_t position() const { return position_; }
  std::uint64_t bytes_read() const { return prefix_.size(); }
  std::string_view Since(std::uint64_t start) const { return {prefix_.data() + start, position_ - start}; }

  // Refuses at once, with no read, when `count` more items of `size` bytes cannot be part of the header.
  void Expect(std::uint64_t count, std::uint64_t size) const {
    if (count > (source_.size() - position_) / size) {
      Refuse(Fault::kTruncated, "truncated: the file ends at byte {}, inside its header", source_.size());
    }
    if (position_ + count * size > kMaxHeaderBytes) {
      Refuse(Fault::kOverLimit, "the header is over the limit of {} MiB", kMaxHeaderBytes / kMiB);
    }
  }

  std::string_view Peek(std::uint64_t bytes) {
    if (bytes > prefix_.size() - position_) Grow(bytes);
    return {prefix_.data() + position_, bytes};
  }

  std::string_view Take(std::uint64_t bytes) {
    const std::string_view taken = Peek(bytes);
    position_ += bytes;
    return taken;
  }

  template <class T>
  T Read() {
    return Load<T>(Take(sizeof(T)).data());
  }

 private:
  void Grow(std::uint64_t bytes) {
    Expect(bytes, 1);
    const std::uint64_t had = prefix_.size();
    const std::uint64_t doubled = std::min({std::max(2 * had, kFirstReadBytes), kMaxHeaderBytes, source_.size()});
    prefix_.resize(std::max(doubled, position_ + bytes));
    source_.ReadAt(had, std::span(prefix_).subspan(had));
  }

  const ByteSource& source_;
  std::string prefix_;
  std::uint64_t position_ = 0;
};

std::uint64_t AtMost(std::uint64_t value, std::uint64_t limit, const char* what) {
  if (value > limit) Refuse(Fault::kOverLimit, "{} {} is over the limit of {}", value, what, limit);
  return value;
}

std::uint32_t ReadVersion(Cursor& cursor, std::uint64_t file_bytes) {
  const std::string_view start = cursor.Peek(std::min<std::uint64_t>(file_bytes, kLfsPointer.size()));
  if (start == kLfsPointer) Refuse(Fault::kMalformed, "this is a Git LFS pointer, not the model: run `git lfs pull`");
  if (!kMagic.starts_with(start.substr(0, kMagic.size()))) {
    Refuse(Fault::kMalformed, "not a GGUF file: it does not start with \"{}\"", kMagic);
  }
  cursor.Take(kMagic.size());
  const auto version = cursor.Read<std::uint32_t>();
  if (version != 0 && version % 0x10000 == 0) {
    Refuse(Fault::kUnsupported, "this is a big-endian GGUF file; only little-endian files are read");
  }
  if (version != 2 && version != 3) Refuse(Fault::kUnsupported, "GGUF version {}; only 2 and 3 are read", version);
  return version;
}

std::string ReadName(Cursor& cursor) {
  return std::string(cursor.Take(AtMost(cursor.Read<std::uint64_t>(), kMaxNameBytes, "bytes in a name")));
}

void SkipValues(Cursor& cursor, ValueType type, std::uint64_t count, std::uint64_t depth) {
  const std::uint64_t size = FixedSize(type);
  cursor.Expect(count, size != 0 ? size : sizeof(std::uint64_t));
  if (size != 0) {
    cursor.Take(count * size);
    return;
  }
  for (std::uint64_t i = 0; i < count; ++i) {
    if (type == ValueType::kString) {
      cursor.Take(cursor.Read<std::uint64_t>());
    } else {
      const auto element = cursor.Read<ValueType>();
      const auto elements = cursor.Read<std::uint64_t>();
      SkipValues(cursor, element, elements, AtMost(depth + 1, kMaxArrayDepth, "levels of nested arrays"));
    }
  }
}

void ReadKey(Cursor& cursor, Metadata& metadata) {
  const std::string key = ReadName(cursor);
  Within("key " + Printable(key), [&] {
    const auto type = cursor.Read<ValueType>();
    const std::uint64_t start = cursor.position();
    SkipValues(cursor, type, 1, 0);
    if (!metadata.values.emplace(key, Value{type, std::string(cursor.Since(start))}).second) {
      Refuse(Fault::kMalformed, "it appears twice");
    }
  });
}

TensorInfo ReadTensor(Cursor& cursor) {
  TensorInfo tensor{ReadName(cursor)};
  Within("tensor " + Printable(tensor.name), [&] {
    tensor.shape.resize(AtMost(cursor.Read<std::uint32_t>(), kMaxDimensions, "dimensions"));
    for (std::uint64_t& length : tensor.shape) length = cursor.Read<std::uint64_t>();
    tensor.type = cursor.Read<Type>();
    tensor.offset = cursor.Read<std::uint64_t>();
  });
  return tensor;
}

// Makes the tensor's offset absolute. The size of an unknown type is unknown, so only its start is checked.
void Locate(TensorInfo& tensor, std::uint64_t data_start, std::uint64_t alignment, std::uint64_t file_bytes) {
  const std::uint64_t bytes = FindTraits(tensor.type) != nullptr ? tensor.Bytes() : 0;
  Within("tensor " + Printable(tensor.name), [&] {
    if (tensor.offset % alignment != 0) {
      Refuse(Fault::kMalformed, "its offset {} is not a multiple of the alignment {}", tensor.offset, alignment);
    }
    tensor.offset = Sum({data_start, tensor.offset});
    const std::uint64_t end = Sum({tensor.offset, bytes});
    if (end > file_bytes) {
      Refuse(Fault::kTruncated, "truncated: its data ends at byte {}, and the file at {}", end, file_bytes);
    }
  });
}

}  // namespace

std::string ShapeText(const Shape& shape) {
  std::string text;
  for (const std::uint64_t length : shape) text += (text.empty() ? "" : ", ") + std::to_string(length);
  return "[" + text + "]";
}

std::uint64_t TensorInfo::Bytes() const {
  return Within("tensor " + Printable(name), [&] {
    std::uint64_t bytes = RowBytes(type, shape.empty() ? 1 : shape[0]);
    for (std::size_t i = 1; i < shape.size(); ++i) bytes = Product({bytes, shape[i]});
    return bytes;
  });
}

std::uint64_t Alignment(const Metadata& metadata) {
  const std::uint64_t alignment = metadata.Count(kAlignmentKey).value_or(kDefaultAlignment);
  if (!std::has_single_bit(alignment))
    Refuse(Fault::kMalformed, "{} {} is not a power of two", kAlignmentKey, alignment);
  return alignment;
}

Header ReadHeader(const ByteSource& source) {
  Cursor cursor(source);
  Header header{ReadVersion(cursor, source.size())};
  const std::uint64_t tensors = AtMost(cursor.Read<std::uint64_t>(), kMaxTensors, "tensors");
  const std::uint64_t keys = AtMost(cursor.Read<std::uint64_t>(), kMaxKeys, "keys");
  for (std::uint64_t i = 0; i < keys; ++i) ReadKey(cursor, header.metadata);
  for (std::uint64_t i = 0; i < tensors; ++i) header.tensors.push_back(ReadTensor(cursor));
  // A file with no tensors may end before this offset, as real vocabulary files do.
  const std::uint64_t alignment = Alignment(header.metadata);
  const std::uint64_t data_start = RoundUp(cursor.position(), alignment);
  for (TensorInfo& tensor : header.tensors) Locate(tensor, data_start, alignment, source.size());
  header.bytes_read = cursor.bytes_read();
  return header;
}

}  // namespace engine::gguf
