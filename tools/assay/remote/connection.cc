#include "tools/assay/remote/connection.h"

#include "tools/assay/base/work_meter.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/remote/start_server.h"

namespace assay {
namespace {

using calls::Kind;

constexpr std::chrono::milliseconds kInterruptLag(50);

}  // namespace

Connection::Connection(std::string destination, std::optional<double> wait_s, const Progress& remark,
                       const Progress& activity)
    : destination_(std::move(destination)),
      remark_([this, remark](const std::string& line) { remark(Named(line)); }),
      activity_([this, activity](const std::string& line) { activity(Named(line)); }),
      shell_(destination_, remark_) {
  try {
    activity_(std::string(kConnectingActivity));
    StartServer(shell_, std::max(wait_s.value_or(Gate().wait_timeout_s), kLongestSilence.count()), activity_);
  } catch (const NotMeasured& error) {
    activity("");
    throw NotMeasured(Named(error.what()));
  }
  activity("");
  channel_.emplace(shell_.output(), shell_.input());
  listener_ = std::jthread([this] { Listen(); });
}

Connection::~Connection() {
  shell_.End();
  shell_.Abandon();  // A tunnel that a wrapper has left running may hold the output open.
}

std::string Connection::Named(std::string_view text) const {
  return Printable(fmt::format("on host {}: {}", destination_, text));
}

void Connection::Send(Kind kind, std::int64_t call, std::string body) {
  if (channel_->Send({static_cast<int>(kind), call, std::move(body)})) {
    return;
  }
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !why_ended_.empty(); });
  throw NotMeasured(why_ended_);
}

std::string Connection::Exchange(Kind kind, std::string body, const PieceHandler& take_piece) {
  OpenCall call{take_piece};
  std::unique_lock lock(mutex_);
  if (!why_ended_.empty()) {
    throw NotMeasured(why_ended_);
  }
  const std::int64_t number = ++last_call_;
  open_[number] = &call;
  lock.unlock();
  Send(kind, number, std::move(body));  // If it throws, nothing will come for the call.
  lock.lock();
  AwaitAnswer(call, lock);
  open_.erase(number);

  if (!call.answer) {
    throw CallLost(why_ended_);
  }
  if (call.piece_error) {
    std::rethrow_exception(call.piece_error);
  }
  switch (static_cast<Kind>(call.answer->kind)) {
    case Kind::kRefused:
      throw Refused(Named(call.answer->body));
    case Kind::kNotMeasured:
      throw NotMeasured(Named(call.answer->body));
    default:
      return std::move(call.answer->body);
  }
}

void Connection::AwaitAnswer(const OpenCall& call, std::unique_lock<std::mutex>& lock) {
  while (!call.answer && why_ended_.empty()) {
    if (Interrupted() && !std::exchange(stop_sent_, true)) {
      lock.unlock();
      channel_->Send({static_cast<int>(Kind::kStop)});
      lock.lock();
    } else {
      changed_.wait_for(lock, kInterruptLag);
    }
  }
}

void Connection::Listen() {
  try {
    while (true) {
      Deliver(channel_->Receive());
    }
  } catch (const NotMeasured& end) {
    shell_.Abandon();
    const std::string why = Named(fmt::format("the connection was lost: {}; {}", end.what(), shell_.LastWords()));
    const std::scoped_lock lock(mutex_);
    why_ended_ = why;
    changed_.notify_all();
  }
}

void Connection::Deliver(Message message) {
  const auto kind = static_cast<Kind>(message.kind);
  if (kind == Kind::kRemark || kind == Kind::kActivity) {
    return (kind == Kind::kRemark ? remark_ : activity_)(message.body);
  }
  const std::scoped_lock lock(mutex_);
  const auto found = open_.find(message.call);
  if (found == open_.end()) {
    throw NotMeasured("it answered what was not asked");
  }
  OpenCall& call = *found->second;
  if (kind != Kind::kLogPiece && kind != Kind::kOutputPiece) {
    call.answer = std::move(message);
    return changed_.notify_all();
  }
  try {
    call.take_piece(kind, FromWire<Piece>(message.body));
  } catch (const std::exception&) {
    call.piece_error = std::current_exception();
  }
}

}  // namespace assay
