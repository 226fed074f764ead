// The forward pass on the host, over a back end's arithmetic.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/quant/decode.h"
#include "engine/run/pass.h"

namespace engine {
namespace {

// RMS-normalises each run of `x` that is as long as `weights`.
Floats Normalised(Floats x, const Floats& weights, float epsilon) {
  for (std::size_t start = 0; start < x.size(); start += weights.size()) {
    double squares = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) squares += double{x[start + i]} * x[start + i];
    const double scale = 1 / std::sqrt(squares / static_cast<double>(weights.size()) + epsilon);
    for (std::size_t i = 0; i < weights.size(); ++i)
      x[start + i] = static_cast<float>(x[start + i] * scale * weights[i]);
  }
  return x;
}

// Applies rope to rows of `heads` heads, the first row at position `first`.
void Rotate(const arch::Model& model, std::size_t heads, std::size_t first, Floats& x) {
  const std::size_t pairs = model.rope_frequencies.size();
  const bool halves = model.architecture.rotates_halves;
  for (std::size_t token = 0; token < x.size() / (heads * model.head_length); ++token) {
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const double angle = static_cast<double>(first + token) * model.rope_frequencies[pair];
      const double cosine = std::cos(angle);
      const double sine = std::sin(angle);
      for (std::size_t head = token * heads; head < (token + 1) * heads; ++head) {
        float& a = x[head * model.head_length + (halves ? pair : 2 * pair)];
        float& b = (&a)[halves ? pairs : 1];
        std::tie(a, b) =
            std::pair(static_cast<float>(a * cosine - b * sine), static_cast<float>(a * sine + b * cosine));
      }
    }
  }
}

void Softmax(std::span<float> scores) {
  const float top = std::ranges::max(scores);
  double total = 0;
  for (float& score : scores) total += score = std::exp(score - top);
  for (float& score : scores) score = static_cast<float>(score / total);
}

void AddScaled(std::span<float> total, float scale, const float* values) {
  for (std::size_t i = 0; i < total.size(); ++i) total[i] += scale * values[i];
}

// Fills `best` with the indices of the highest scores, the lower index first among equals.
void ChooseBest(std::span<const float> scores, std::span<std::int32_t> best) {
  std::vector<std::int32_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const auto rank = [&](std::int32_t i) { return std::pair(std::isnan(scores[i]) ? -INFINITY : -scores[i], i); };
  std::ranges::partial_sort_copy(order, best, {}, rank, rank);
}

class HostPass : public Pass {
 public:
  HostPass(const arch::Model& model, Backend& backend)
      : model_(model), backend_(backend), cache_(model.layers.size()) {}

  std::size_t batch() const override { return 64; }
  std::size_t context() const override { return model_.context; }
  void Run(const Batch& batch) override;

 private:
  struct LayerCache {
    Floats keys;  // [positions, kv_heads, head_length]
    Floats values;
  };

  void Forward(const Batch& batch);
  Floats Attend(const arch::Layer& layer, const Floats& x, std::size_t first, LayerCache& cache);
  Floats MixExperts(std::size_t layer, const Floats& x, std::span<const std::int32_t> forced,
                    std::span<std::int32_t> routing);

  const arch::Model& model_;
  Backend& backend_;
  std::vector<LayerCache> cache_;
};

void HostPass::Run(const Batch& batch) {
  Forward(batch);
  model_.data.RefuseChanged();
}

void HostPass::Forward(const Batch& batch) {
  Floats x(batch.tokens.size() * model_.hidden);
  for (std::size_t i = 0; i < batch.tokens.size(); ++i) {
    DecodeRow(model_.embedding.type, model_.embedding.Row(batch.tokens[i]),
              std::span(x).subspan(i * model_.hidden, model_.hidden));
  }
  for (std::size_t i = 0; i < model_.layers.size(); ++i) {
    const arch::Layer& layer = model_.layers[i];
    AddScaled(x, 1,
              Attend(layer, Normalised(x, layer.attention_norm, model_.norm_epsilon), batch.first, cache_[i]).data());
    const Floats input = Normalised(x, layer.ffn_norm, model_.norm_epsilon);
    const Floats output = model_.experts == 0 ? backend_.FeedForward(layer.ffn, input)
                                              : MixExperts(i, input, batch.forced, batch.routing);
    AddScaled(x, 1, output.data());
  }
  if (batch.logits.empty()) return;
  const auto last = std::span(x).last(batch.logits.size() / model_.output.rows * model_.hidden);
  const Floats normalised = Normalised({last.begin(), last.end()}, model_.output_norm, model_.norm_epsilon);
  std::ranges::copy(backend_.Multiply(model_.output, normalised), batch.logits.begin());
}

Floats HostPass::Attend(const arch::Layer& layer, const Floats& x, std::size_t first, LayerCache& cache) {
  Floats queries = backend_.Multiply(layer.query, x);
  Floats keys = backend_.Multiply(layer.key, x);
  const Floats values = backend_.Multiply(layer.value, x);
  if (model_.architecture.head_norms) {
    queries = Normalised(std::move(queries), layer.query_norm, model_.norm_epsilon);
    keys = Normalised(std::move(keys), layer.key_norm, model_.norm_epsilon);
  }
  Rotate(model_, model_.heads, first, queries);
  Rotate(model_, model_.kv_heads, first, keys);
  cache.keys.resize(first * layer.key.rows);
  cache.values.resize(cache.keys.size());
  cache.keys.insert(cache.keys.end(), keys.begin(), keys.end());
  cache.values.insert(cache.values.end(), values.begin(), values.end());

  const std::size_t length = model_.head_length;
  Floats mixed(queries.size());
  backend_.ForEach(queries.size() / length, [&](std::size_t item) {
    const std::size_t kv_head = item % model_.heads / (model_.heads / model_.kv_heads);
    const auto cached = [&](const Floats& all, std::size_t position) {
      return &all[(position * model_.kv_heads + kv_head) * length];
    };
    Floats scores(first + item / model_.heads + 1);
    for (std::size_t position = 0; position < scores.size(); ++position) {
      scores[position] = backend_.Dot(&queries[item * length], cached(cache.keys, position), length) /
                         std::sqrt(static_cast<float>(length));
    }
    Softmax(scores);
    for (std::size_t position = 0; position < scores.size(); ++position) {
      AddScaled(std::span(mixed).subspan(item * length, length), scores[position], cached(cache.values, position));
    }
  });
  return backend_.Multiply(layer.attention_output, mixed);
}

Floats HostPass::MixExperts(std::size_t layer, const Floats& x, std::span<const std::int32_t> forced,
                            std::span<std::int32_t> routing) {
  const std::size_t used = model_.experts_used;
  const std::size_t tokens = x.size() / model_.hidden;
  Floats scores = backend_.Multiply(model_.layers[layer].router, x);
  std::vector<std::int32_t> chosen;
  Floats weights;
  for (std::size_t token = 0; token < tokens; ++token) {
    const std::span<float> row = std::span(scores).subspan(token * model_.experts, model_.experts);
    const std::size_t first = (token * model_.layers.size() + layer) * used;
    ChooseBest(row, routing.subspan(first, used));
    for (std::size_t slot = first; slot < first + used; ++slot) {
      chosen.push_back(forced.empty() ? routing[slot] : forced[slot]);
      weights.push_back(row[chosen.back()]);
    }
    // The same as a softmax over all the experts, renormalised over the chosen.
    Softmax(std::span(weights).last(used));
  }
  const Floats rows = backend_.ExpertLeg(model_.layers[layer].ffn, x, chosen);
  Floats mixed(x.size());
  for (std::size_t slot = 0; slot < chosen.size(); ++slot) {
    AddScaled(std::span(mixed).subspan(slot / used * model_.hidden, model_.hidden), weights[slot],
              &rows[slot * model_.hidden]);
  }
  return mixed;
}

}  // namespace

std::unique_ptr<Pass> PassOn(const arch::Model& model, Backend& backend) {
  return std::make_unique<HostPass>(model, backend);
}

}  // namespace engine
