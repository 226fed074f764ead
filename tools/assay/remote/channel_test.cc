#include "tools/assay/remote/channel.h"

#include <gmock/gmock.h>
#include <sys/socket.h>

#include <array>

namespace assay {
namespace {

using std::chrono::milliseconds;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Channels : public testing::Test {
 public:
  Channels() {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    near = Fd(ends[0]);
    far = Fd(ends[1]);
  }
  Fd near, far;
};

TEST_F(Channels, MessagesOfAnyBytesArriveWholeAndInOrder) {
  const Strings bodies = {"", "1 2 3 \n", std::string("\0\n", 2), std::string(3 * kMiB, '\n')};
  Channel sender(near.get(), near.get(), milliseconds(20));
  Channel receiver(far.get(), far.get());
  const std::jthread sending([&] {
    for (const std::string& body : bodies) {
      sender.Send({7, std::ssize(body), body});
    }
  });
  for (const std::string& body : bodies) {
    const Message message = receiver.Receive();
    EXPECT_EQ(message.call, std::ssize(body));
    EXPECT_TRUE(message.body == body);
  }
}

TEST_F(Channels, SilenceIsTheEnd) {
  Channel channel(near.get(), near.get(), milliseconds(20));
  EXPECT_THAT([&] { channel.Receive(); }, ThrowsMessage<NotMeasured>(HasSubstr("silent")));
}

TEST_F(Channels, AnIdleEndSendsBeats) {
  const Channel channel(near.get(), near.get(), milliseconds(20));
  std::string beat(8, ' ');
  ASSERT_EQ(recv(far.get(), beat.data(), beat.size(), MSG_WAITALL), std::ssize(beat));
  EXPECT_EQ(beat, "0 0 0 \n\n");
}

TEST_F(Channels, APeerThatIsGoneRaisesNoSignal) {
  far = Fd();
  Channel channel(near.get(), near.get());
  EXPECT_FALSE(channel.Send({1}));
  EXPECT_THAT([&] { channel.Receive(); }, ThrowsMessage<NotMeasured>(HasSubstr("closed")));
}

TEST_F(Channels, ATerminalInBetweenIsNoticed) {
  WriteAll(far.get(), "1 1 2 \r\nab\r\n");
  Channel channel(near.get(), near.get());
  EXPECT_THAT([&] { channel.Receive(); }, ThrowsMessage<NotMeasured>(HasSubstr("terminal")));
}

}  // namespace
}  // namespace assay
