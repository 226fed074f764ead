#include "engine/run/backend.h"

namespace engine {
namespace {

class Reference : public Backend {
 public:
  Reference() : Backend(Kernels::kPortable) {}

  void ForEach(std::size_t count, const std::function<void(std::size_t)>& job) override {
    for (std::size_t item = 0; item < count; ++item) job(item);
  }

  float Dot(const float* a, const float* b, std::size_t length) const override {
    double sum = 0;
    for (std::size_t i = 0; i < length; ++i) sum += double{a[i]} * b[i];
    return static_cast<float>(sum);
  }

  Floats ExpertLeg(std::span<const arch::FeedForward> experts, std::span<const float> x,
                   std::span<const std::int32_t> chosen) override {
    const std::size_t hidden = experts.front().gate.columns;
    const std::size_t used = chosen.size() / (x.size() / hidden);
    Floats out;
    for (std::size_t slot = 0; slot < chosen.size(); ++slot) {
      const Floats row = FeedForward(experts[chosen[slot]], x.subspan(slot / used * hidden, hidden));
      out.insert(out.end(), row.begin(), row.end());
    }
    return out;
  }
};

}  // namespace

std::unique_ptr<Backend> ReferenceBackend() { return std::make_unique<Reference>(); }

}  // namespace engine
