// Whole messages over a stream of bytes in each direction.
//
// A network that drops a connection often tells neither end. So each end sends a beat every few seconds, and takes a
// long silence as the end.
#pragma once

#include <chrono>
#include <mutex>
#include <thread>

#include "tools/assay/base/files.h"

namespace assay {

inline constexpr std::chrono::duration<double> kLongestSilence(60);

struct Message {
  int kind = 0;           // 0 is the beat's.
  std::int64_t call = 0;  // The same in a request and in all that answers it.
  std::string body;
};

class Channel {
 public:
  static constexpr std::size_t kMaxBodyBytes = 2048 * kMiB;

  // The descriptors must outlive it.
  Channel(int in, int out, std::chrono::duration<double> longest_silence = kLongestSilence);

  // From any thread. False when the other end is gone.
  bool Send(const Message& message);
  // From one thread. Throws NotMeasured with the cause when no more will come.
  Message Receive();

 private:
  void Beat(const std::stop_token& stop);
  void ReadMore();
  Message ReceiveAny();

  const int in_, out_;
  const std::chrono::duration<double> longest_silence_;
  std::string received_;
  std::mutex sending_;
  std::jthread beats_;
};

// As WriteAll, but a reader that is gone raises no signal.
bool WriteToPeer(int fd, std::string_view bytes);

}  // namespace assay
