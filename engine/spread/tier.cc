// A request is the layer, then each slot's expert, then each token's input. Its reply is the tier's own rows.
#include "engine/spread/tier.h"

#include <algorithm>
#include <cstring>

namespace engine::spread {
namespace {

using Words = std::vector<std::uint32_t>;

// Decoding keeps the thread awake. Once it has been idle this long, it sleeps between looks.
constexpr std::chrono::milliseconds kWatchful{20};
constexpr std::chrono::microseconds kNap{500};

template <class T>
void AppendWords(Words& words, std::span<T> values) {
  static_assert(sizeof(T) == sizeof(Words::value_type));
  const std::size_t before = words.size();
  words.resize(before + values.size());
  std::memcpy(&words[before], values.data(), values.size_bytes());
}

}  // namespace

Tier::Tier(cuda::Card& card, const Experts& experts, const Share& share, std::size_t batch, const LinkOptions& link)
    : card_(card),
      share_(share),
      hidden_(experts.hidden()),
      used_(experts.used),
      chunk_tokens_(std::min(batch, link.tokens)),
      patience_(link.patience),
      leg_(card, experts, share, batch),
      request_(card.AllocatePinned(Product({chunk_tokens_, used_ + hidden_, sizeof(float)}))),
      rows_(card.AllocatePinned(Product({chunk_tokens_, used_, hidden_, sizeof(float)}))),
      to_tier_(link.make_wire(request_.span<float>().size() + 2)),
      to_stage_(link.make_wire(rows_.span<float>().size() + 1)),
      stage_end_(LinkEnd::Side::kStage, *to_tier_, *to_stage_, 0),
      thread_([this](const std::stop_token& stop) { Serve(stop); }) {}

Work Tier::Chunk(const Work& work, std::size_t first) const {
  const std::size_t count = std::min(chunk_tokens_, work.x.size() / hidden_ - first);
  return {work.layer, work.x.subspan(first * hidden_, count * hidden_),
          work.chosen.subspan(first * used_, count * used_),
          work.rows.subspan(first * used_ * hidden_, count * used_ * hidden_)};
}

void Tier::FindOwnSlots(const Work& work, std::vector<std::size_t>& slots) const {
  const plan::ExpertRange held = share_.at(work.layer);
  slots.clear();
  for (std::size_t slot = 0; slot < work.chosen.size(); ++slot) {
    if (held.Has(work.chosen[slot])) slots.push_back(slot);
  }
}

void Tier::Send(const Work& chunk) {
  FindOwnSlots(chunk, sent_.own_slots);
  if (sent_.own_slots.empty()) return;
  sent_.request.assign(1, static_cast<std::uint32_t>(chunk.layer));
  AppendWords(sent_.request, chunk.chosen);
  AppendWords(sent_.request, chunk.x);
  stage_end_.Send(sent_.request);
}

void Tier::Receive(std::span<std::uint32_t> reply) {
  try {
    stage_end_.Receive(reply, patience_);
  } catch (const Error&) {
    if (failed_) std::rethrow_exception(failure_);
    throw;
  }
}

void Tier::Begin(const Work& work) { Send(Chunk(work, 0)); }

std::size_t Tier::Finish(const Work& work) {
  std::size_t filled = 0;
  for (std::size_t first = 0; first < work.x.size() / hidden_; first += chunk_tokens_) {
    const Work chunk = Chunk(work, first);
    if (first != 0) Send(chunk);
    const std::vector<std::size_t>& slots = sent_.own_slots;
    if (slots.empty()) continue;
    sent_.reply.resize(slots.size() * hidden_);
    Receive(sent_.reply);
    for (std::size_t i = 0; i < slots.size(); ++i)
      std::memcpy(&chunk.rows[slots[i] * hidden_], &sent_.reply[i * hidden_], hidden_ * sizeof(float));
    filled += slots.size();
  }
  return filled;
}

void Tier::Serve(const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  LinkEnd end(LinkEnd::Side::kTier, *to_stage_, *to_tier_, 0);
  Exchange exchange;
  try {
    for (Clock::time_point busy; !stop.stop_requested(); std::this_thread::yield()) {
      if (end.TryReceiveAny(exchange.request)) {
        Answer(exchange);
        end.Send(exchange.reply);
        busy = Clock::now();
      } else if (Clock::now() - busy > kWatchful) {
        std::this_thread::sleep_for(kNap);
      }
    }
  } catch (...) {
    failure_ = std::current_exception();
    failed_ = true;
    to_stage_->Publish(to_stage_->Generation() + 2);  // Breaks the stage's end now, not when its patience runs out.
  }
}

void Tier::Answer(Exchange& exchange) {
  const std::span<const std::uint32_t> request = exchange.request;
  const std::size_t tokens = request.size() / (used_ + hidden_), slots = tokens * used_;
  if (tokens == 0 || tokens > chunk_tokens_ || request.size() != 1 + slots + tokens * hidden_ ||
      request[0] >= share_.size())
    Refuse(Fault::kLinkBroken, "the link is broken: {} words are not a request", request.size());
  const auto pinned = request_.span<std::int32_t>();
  std::memcpy(pinned.data(), &request[1], request.subspan(1).size_bytes());
  card_.StartCopy(leg_.chosen().As<void>(), pinned.data(), slots * sizeof(std::int32_t));
  card_.StartCopy(leg_.x().As<void>(), &pinned[slots], tokens * hidden_ * sizeof(float));
  leg_.Start(request[0], tokens);
  card_.StartCopy(rows_.memory.get(), leg_.rows().As<void>(), slots * hidden_ * sizeof(float));
  card_.Finish();
  FindOwnSlots({request[0], {}, pinned.first(slots)}, exchange.own_slots);
  exchange.reply.clear();
  for (const std::size_t slot : exchange.own_slots)
    AppendWords(exchange.reply, rows_.span<float>().subspan(slot * hidden_, hidden_));
}

}  // namespace engine::spread
