#include "engine/link/link.h"

#include <algorithm>
#include <thread>

#include "engine/error.h"

namespace engine {
namespace {

constexpr std::size_t kPayloadAt = 1;  // After its length.

}  // namespace

void MemoryWire::Put(std::size_t offset, std::span<const std::uint32_t> words) {
  std::ranges::copy(words, words_.data() + offset);
}

void MemoryWire::Get(std::size_t offset, std::span<std::uint32_t> words) const {
  std::copy_n(words_.data() + offset, words.size(), words.begin());
}

void LinkEnd::Break(std::string reason) {
  broken_ = std::move(reason);
  Refuse(Fault::kLinkBroken, "the link is broken: {}", broken_);
}

void LinkEnd::Send(std::span<const std::uint32_t> payload) {
  if (!broken_.empty()) Break(broken_);
  if (!may_send_) Break("a send out of turn");
  if (kPayloadAt + payload.size() > out_.capacity()) {
    Refuse(Fault::kOverLimit, "{} words and their length do not fit a wire of {}", payload.size(), out_.capacity());
  }
  const auto length = static_cast<std::uint32_t>(payload.size());
  out_.Put(0, {&length, 1});
  out_.Put(kPayloadAt, payload);
  out_.Publish(++sent_);
  may_send_ = false;
}

bool LinkEnd::TryReceive(std::span<std::uint32_t> payload) {
  if (!broken_.empty()) Break(broken_);
  const std::uint32_t generation = in_.Generation();
  const std::uint32_t step = generation - received_;
  if (step == 0) return false;
  if (step != 1) Break(fmt::format("the generation went from {} to {}", received_, generation));
  if (may_send_) Break("the other end sent out of turn");
  std::uint32_t length = 0;
  in_.Get(0, {&length, 1});
  if (length != payload.size() || kPayloadAt + length > in_.capacity()) {
    Break(fmt::format("{} words came where {} were expected", length, payload.size()));
  }
  in_.Get(kPayloadAt, payload);
  received_ = generation;
  may_send_ = true;
  return true;
}

bool LinkEnd::TryReceiveAny(std::vector<std::uint32_t>& payload) {
  if (broken_.empty() && in_.Generation() == received_) return false;
  std::uint32_t length = 0;
  in_.Get(0, {&length, 1});
  payload.resize(std::min<std::size_t>(length, in_.capacity()));
  return TryReceive(payload);
}

void LinkEnd::Receive(std::span<std::uint32_t> payload, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // The time is read before the wire, so that a pause of this thread is never taken for the other's silence.
  for (bool late = false; !TryReceive(payload); late = std::chrono::steady_clock::now() > deadline) {
    if (late) Break(fmt::format("nothing came in {} ms", patience.count()));
    std::this_thread::yield();
  }
}

}  // namespace engine
