// The near end of a connection to `assay serve`. Any number of threads may have a call open at once.
#pragma once

#include <condition_variable>

#include "tools/assay/remote/calls.h"
#include "tools/assay/remote/channel.h"
#include "tools/assay/remote/shell.h"

namespace assay {

// The connection ended while a call was open, so the host may have done any part of it.
struct CallLost : NotMeasured {
  using NotMeasured::NotMeasured;
};

// Each message that it throws or passes on starts with "on host DESTINATION: ", by which a block knows to hide it.
class Connection {
 public:
  using PieceHandler = std::function<void(calls::Kind kind, const Piece& piece)>;

  // Throws NotMeasured when the host cannot be reached, or assay cannot be started there. A wrapper may have to queue
  // for the host, so that has as long as the wait for a card.
  Connection(std::string destination, std::optional<double> wait_s, const Progress& remark, const Progress& activity);
  ~Connection();

  // Throws what the host threw. An interruption here is passed on, and the host then answers it.
  template <class Call>
  typename Call::Reply Ask(const Call& call, const PieceHandler& take_piece = {}) {
    return FromWire<typename Call::Reply>(Exchange(Call::kKind, ToWire(call), take_piece));
  }
  template <class Call>
  void Tell(const Call& call) {
    Send(Call::kKind, 0, ToWire(call));
  }

  const std::string& destination() const { return destination_; }
  const Progress& remark() const { return remark_; }
  const Progress& activity() const { return activity_; }

 private:
  struct OpenCall {
    const PieceHandler& take_piece;
    std::exception_ptr piece_error;
    std::optional<Message> answer;
  };

  std::string Named(std::string_view text) const;
  void Send(calls::Kind kind, std::int64_t call, std::string body);
  std::string Exchange(calls::Kind kind, std::string body, const PieceHandler& take_piece);
  void AwaitAnswer(const OpenCall& call, std::unique_lock<std::mutex>& lock);
  void Listen();
  void Deliver(Message message);

  const std::string destination_;
  const Progress remark_, activity_;
  RemoteShell shell_;
  std::optional<Channel> channel_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::int64_t, OpenCall*> open_;
  std::int64_t last_call_ = 0;
  bool stop_sent_ = false;
  std::string why_ended_;  // Empty until it has.
  std::jthread listener_;
};

}  // namespace assay
