// Takes the place of card.cc in a build with no CUDA toolkit.
#include "engine/cuda/card.h"

namespace engine::cuda {

namespace {

[[noreturn]] void NoCard() { Refuse(Fault::kNoCard, "no card: this build has no CUDA toolkit"); }

}  // namespace

int CardCount() { NoCard(); }

std::unique_ptr<Card> OpenCard(int /*index*/, bool /*fenced*/) { NoCard(); }

}  // namespace engine::cuda
