#include "engine/arch/model.h"

#include <cmath>
#include <set>

#include "engine/arch/keys.h"
#include "engine/quant/decode.h"
#include "engine/text.h"

namespace engine::arch {
namespace {

using gguf::Metadata;
using gguf::Shape;

constexpr double kDefaultRopeBase = 10000;

Architecture FindArchitecture(const gguf::ModelFile& file) {
  std::string known;
  for (const Architecture& architecture : kArchitectures) {
    if (architecture.name == file.architecture()) return architecture;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", architecture.name);
  }
  Refuse(Fault::kUnsupported, "unknown architecture \"{}\"; these run: {}", Printable(file.architecture()), known);
}

// Hands out tensors of the expected shape, and remembers which.
class Binder {
 public:
  Binder(const gguf::ModelFile& file, const gguf::TensorData& data) : file_(file), data_(data) {}

  bool Has(const std::string& name) const { return file_.Find(name) != nullptr; }

  // The number of rows, for a size that only the tensor tells.
  std::uint64_t Rows(const std::string& name) const {
    const Shape& shape = file_.Get(name).shape;
    if (shape.size() < 2 || shape[1] == 0) {
      Refuse(Fault::kWrongShape, "tensor {} has the wrong shape {}: it needs rows", name, gguf::ShapeText(shape));
    }
    return shape[1];
  }

  Matrix Bind(const std::string& name, const Shape& shape) {
    const gguf::TensorInfo& tensor = file_.Get(name);
    if (Padded(tensor.shape) != Padded(shape)) {
      Refuse(Fault::kWrongShape, "tensor {} has the wrong shape {}: the header calls for {}", name,
             gguf::ShapeText(tensor.shape), gguf::ShapeText(shape));
    }
    Within("tensor " + name, [&] { RequireDecodable(tensor.type); });
    bound_.insert(name);
    return {tensor.type, data_.Of(tensor), shape[0], Padded(shape)[1], RowBytes(tensor.type, shape[0])};
  }

  std::vector<float> Decoded(const std::string& name, std::uint64_t length) {
    const Matrix row = Bind(name, {length});
    std::vector<float> values(length);
    DecodeRow(row.type, row.data, values);
    return values;
  }

  // A bias that was silently left out would give plausible, wrong logits. Draft layers take no part in them.
  void RefuseLeftovers(const Keys& keys) const {
    for (const gguf::TensorInfo& info : file_.tensors()) {
      bool known = bound_.contains(info.name);
      for (std::uint64_t layer = keys.TrunkLayers(); !known && layer < keys.AllLayers(); ++layer) {
        known = info.name.starts_with(tensor::InLayer(layer, ""));
      }
      if (!known)
        Refuse(Fault::kUnsupported, "tensor {} has no place in this engine's forward pass", Printable(info.name));
    }
  }

 private:
  static Shape Padded(Shape shape) {
    shape.resize(gguf::kMaxDimensions, 1);
    return shape;
  }

  const gguf::ModelFile& file_;
  const gguf::TensorData& data_;
  std::set<std::string> bound_;
};

double PositiveReal(const Metadata& metadata, const std::string& key, std::optional<double> fallback) {
  const double value = fallback ? metadata.Real(key).value_or(*fallback) : Need(metadata, &Metadata::Real, key);
  if (!std::isfinite(value) || value <= 0) Refuse(Fault::kOutOfRange, "{} is {}, not above 0", key, value);
  return value;
}

void ReadSizes(const Metadata& metadata, const Keys& keys, Model& model) {
  model.context = keys.Positive(key::kContext);
  model.hidden = keys.Positive(key::kHidden);
  model.heads = keys.Positive(key::kHeads);
  model.kv_heads = keys.Positive(key::kKvHeads, model.heads);
  if (model.heads % model.kv_heads != 0) {
    Refuse(Fault::kWrongShape, "{} {} does not divide {} heads", keys.Name(key::kKvHeads), model.kv_heads, model.heads);
  }
  model.head_length = keys.Positive(key::kKeyLength, model.hidden / model.heads);
  if (keys.Positive(key::kValueLength, model.head_length) != model.head_length) {
    Refuse(Fault::kUnsupported, "{} differs from the keys' length", keys.Name(key::kValueLength));
  }
  model.norm_epsilon = static_cast<float>(PositiveReal(metadata, keys.Name(key::kNormEpsilon), {}));
  if (keys.Count(key::kExperts) == 0) return;
  model.experts = keys.Positive(key::kExperts, {}, kMaxExperts);
  model.experts_used = keys.Positive(key::kExpertsUsed, {}, model.experts);
}

std::vector<double> RopeFrequencies(const Metadata& metadata, const Keys& keys, std::uint64_t head_length,
                                    Binder& binder) {
  const std::string_view scaling = metadata.Text(keys.Name(key::kRopeScaling)).value_or("");
  for (const char* key : {key::kRopeFactor, key::kOldRopeFactor}) {
    const double factor = metadata.Real(keys.Name(key)).value_or(0);
    if (scaling != "none" && factor != 0 && factor != 1) {
      Refuse(Fault::kUnsupported, "{} is {}, and rope scaling is not supported", keys.Name(key), factor);
    }
  }
  const std::uint64_t length = keys.Positive(key::kRopeLength, head_length, head_length);
  if (length % 2 != 0) Refuse(Fault::kWrongShape, "rope cannot rotate {} values in pairs", length);
  const double base = PositiveReal(metadata, keys.Name(key::kRopeBase), kDefaultRopeBase);
  const std::vector<float> divisors = binder.Has(tensor::kRopeDivisors)
                                          ? binder.Decoded(tensor::kRopeDivisors, length / 2)
                                          : std::vector<float>(length / 2, 1);
  std::vector<double> frequencies;
  for (std::size_t pair = 0; pair < divisors.size(); ++pair) {
    frequencies.push_back(std::pow(base, -2.0 * static_cast<double>(pair) / static_cast<double>(length)) /
                          divisors[pair]);
  }
  return frequencies;
}

Layer BindLayer(const Model& model, std::uint64_t index, Binder& binder) {
  const auto name = [index](const char* suffix) { return tensor::InLayer(index, suffix); };
  const std::uint64_t hidden = model.hidden;
  const std::uint64_t queries = Product({model.heads, model.head_length});
  const std::uint64_t keys = Product({model.kv_heads, model.head_length});
  Layer layer;
  layer.attention_norm = binder.Decoded(name(tensor::kAttentionNorm), hidden);
  layer.query = binder.Bind(name(tensor::kQuery), {hidden, queries});
  layer.key = binder.Bind(name(tensor::kKey), {hidden, keys});
  layer.value = binder.Bind(name(tensor::kValue), {hidden, keys});
  layer.attention_output = binder.Bind(name(tensor::kAttentionOutput), {queries, hidden});
  if (model.architecture.head_norms) {
    layer.query_norm = binder.Decoded(name(tensor::kQueryNorm), model.head_length);
    layer.key_norm = binder.Decoded(name(tensor::kKeyNorm), model.head_length);
  }
  layer.ffn_norm = binder.Decoded(name(tensor::kFfnNorm), hidden);
  if (model.experts == 0) {
    const std::uint64_t width = binder.Rows(name(tensor::kGate));
    layer.ffn = {binder.Bind(name(tensor::kGate), {hidden, width}), binder.Bind(name(tensor::kUp), {hidden, width}),
                 binder.Bind(name(tensor::kDown), {width, hidden})};
    return layer;
  }
  const std::uint64_t width = binder.Rows(name(tensor::kExpertGate));
  layer.router = binder.Bind(name(tensor::kRouter), {hidden, model.experts});
  layer.ffn = {binder.Bind(name(tensor::kExpertGate), {hidden, width, model.experts}),
               binder.Bind(name(tensor::kExpertUp), {hidden, width, model.experts}),
               binder.Bind(name(tensor::kExpertDown), {width, hidden, model.experts})};
  return layer;
}

}  // namespace

Model::Model(const gguf::ModelFile& file)
    : architecture(Within(file.path(), [&] { return FindArchitecture(file); })), data(file) {
  Within(file.path(), [&] {
    const Keys keys(file);
    Binder binder(file, data);
    ReadSizes(file.metadata(), keys, *this);
    const std::uint64_t vocabulary = binder.Rows(tensor::kEmbedding);
    embedding = binder.Bind(tensor::kEmbedding, {hidden, vocabulary});
    for (std::uint64_t i = 0; i < keys.TrunkLayers(); ++i) layers.push_back(BindLayer(*this, i, binder));
    output_norm = binder.Decoded(tensor::kOutputNorm, hidden);
    output = binder.Has(tensor::kOutput) ? binder.Bind(tensor::kOutput, {hidden, vocabulary}) : embedding;
    rope_frequencies = RopeFrequencies(file.metadata(), keys, head_length, binder);
    binder.RefuseLeftovers(keys);
  });
}

}  // namespace engine::arch
