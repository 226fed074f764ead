#include "engine/parity/npy.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "engine/file.h"
#include "engine/quant/block.h"
#include "engine/text.h"

namespace engine {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kHeaderAlignment = 64;
constexpr std::size_t kMaxDimensions = 8;

struct Layout {
  std::string_view type;
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
  std::string_view data;
};

// The value of `key` in the header, a Python dictionary: the text between the next `open` and `close`.
std::string_view Entry(std::string_view header, std::string_view key, char open, char close) {
  const std::size_t at = header.find(fmt::format("'{}'", key));
  const std::size_t start = at == std::string_view::npos ? at : header.find(open, at + key.size() + 2);
  const std::size_t end = start == std::string_view::npos ? start : header.find(close, start + 1);
  if (end == std::string_view::npos) Refuse(Fault::kMalformed, "its header has no {}", key);
  return header.substr(start + 1, end - start - 1);
}

std::vector<std::uint64_t> ParseShape(std::string_view text) {
  std::vector<std::uint64_t> shape;
  for (std::size_t at = 0; (at = text.find_first_not_of(", ", at)) != std::string_view::npos;) {
    const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) Refuse(Fault::kMalformed, "its shape is not a list of counts");
    if (shape.size() > kMaxDimensions) Refuse(Fault::kOverLimit, "over the limit of {} dimensions", kMaxDimensions);
    at = end - text.data();
  }
  return shape;
}

Layout ParseLayout(std::string_view file) {
  if (file.starts_with("PK")) Refuse(Fault::kUnsupported, "this is a zip archive, such as .npz or .pt: use numpy.save");
  if (!kMagic.starts_with(file.substr(0, kMagic.size()))) Refuse(Fault::kMalformed, "not a .npy file");
  const auto take = [&file](std::size_t bytes) {
    if (bytes > file.size()) Refuse(Fault::kTruncated, "truncated: the file ends inside its header");
    return std::exchange(file, file.substr(bytes)).substr(0, bytes);
  };
  const bool first_version = take(kMagic.size() + 2)[kMagic.size()] == 1;
  const std::string_view header =
      take(first_version ? Load<std::uint16_t>(take(2).data()) : Load<std::uint32_t>(take(4).data()));
  return {Entry(header, "descr", '\'', '\''), Entry(header, "fortran_order", ':', 'e').ends_with("Tru"),
          ParseShape(Entry(header, "shape", '(', ')')), file};
}

template <class T>
struct Element {
  std::size_t bytes;
  T (*load)(const char*);
};

Element<float> ElementOf(std::string_view type, float /*tag*/) {
  if (type == "<f2") return {2, [](const char* at) { return block::HalfToFloat(Load<std::uint16_t>(at)); }};
  if (type == "<f4") return {4, [](const char* at) { return Load<float>(at); }};
  if (type == "<f8") return {8, [](const char* at) { return static_cast<float>(Load<double>(at)); }};
  Refuse(Fault::kUnsupported, "it holds {}, not little-endian floats", Printable(type.substr(0, 20)));
}

Element<std::int32_t> ElementOf(std::string_view type, std::int32_t /*tag*/) {
  if (type == "<i4") return {4, [](const char* at) { return Load<std::int32_t>(at); }};
  if (type != "<i8") Refuse(Fault::kUnsupported, "it holds {}, not int32 or int64", Printable(type.substr(0, 20)));
  return {8, [](const char* at) {
            const auto value = Load<std::int64_t>(at);
            if (!std::in_range<std::int32_t>(value)) Refuse(Fault::kOutOfRange, "the value {} is out of range", value);
            return static_cast<std::int32_t>(value);
          }};
}

// Where the value that C order puts at `index` lies when the first index varies fastest.
std::uint64_t FortranIndex(const std::vector<std::uint64_t>& shape, std::uint64_t index) {
  std::uint64_t stored = 0;
  for (auto length = shape.rbegin(); length != shape.rend(); index /= *length++)
    stored = stored * *length + index % *length;
  return stored;
}

}  // namespace

template <class T>
Array<T> ReadNpy(const std::string& path) {
  const InputFile file(path);
  const std::shared_ptr<const char> mapping = file.Map();
  Array<T> read = Within(path, [&] {
    const Layout layout = ParseLayout({mapping.get(), file.size()});
    const Element<T> element = ElementOf(layout.type, T{});
    std::uint64_t count = 1;
    for (const std::uint64_t length : layout.shape) count = Product({count, length});
    if (count > kMaxNpyValues) Refuse(Fault::kOverLimit, "{} values are over the limit of {}", count, kMaxNpyValues);
    if (count * element.bytes != layout.data.size()) {
      const bool cut = count * element.bytes > layout.data.size();
      Refuse(cut ? Fault::kTruncated : Fault::kMalformed, "{}: its shape calls for {} bytes of data, and it has {}",
             cut ? "truncated" : "more than one array", count * element.bytes, layout.data.size());
    }
    Array<T> array{layout.shape, std::vector<T>(count)};
    for (std::uint64_t i = 0; i < count; ++i) {
      array.values[i] =
          element.load(&layout.data[(layout.fortran_order ? FortranIndex(layout.shape, i) : i) * element.bytes]);
    }
    return array;
  });
  file.stamp().RefuseChanged();
  return read;
}

template <class T>
void WriteNpy(const std::string& path, const Array<T>& array) {
  std::string lengths;
  for (const std::uint64_t length : array.shape) lengths += fmt::format("{}, ", length);
  std::string header = fmt::format("{{'descr': '<{}4', 'fortran_order': False, 'shape': ({}), }}",
                                   std::is_integral_v<T> ? 'i' : 'f', lengths);
  std::string start = std::string(kMagic) + '\1' + '\0';
  const std::size_t before = start.size() + sizeof(std::uint16_t);
  header.resize(RoundUp(before + header.size() + 1, kHeaderAlignment) - before, ' ');
  header.back() = '\n';
  Append<std::uint16_t>(start, header.size());
  start += header;
  const std::string_view data(reinterpret_cast<const char*>(array.values.data()), array.values.size() * sizeof(T));
  OutputFile file(path);
  file.WriteAt(0, start);
  file.WriteAt(start.size(), data);
  file.Commit(start.size() + data.size());
}

template Array<float> ReadNpy(const std::string&);
template Array<std::int32_t> ReadNpy(const std::string&);
template void WriteNpy(const std::string&, const Array<float>&);
template void WriteNpy(const std::string&, const Array<std::int32_t>&);

}  // namespace engine
