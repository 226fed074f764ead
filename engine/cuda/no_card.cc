// Takes the place of card.cc in a build with no CUDA toolkit.
#include "engine/cuda/card.h"

namespace engine::cuda {

std::unique_ptr<Card> OpenCard(int /*index*/) { Refuse(Fault::kNoCard, "no card: this build has no CUDA toolkit"); }

}  // namespace engine::cuda
