#include "tools/assay/remote/server.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <future>
#include <list>

#include "tools/assay/process/interrupt.h"
#include "tools/assay/remote/channel.h"
#include "tools/assay/remote/remote_probe.h"
#include "tools/assay/remote/served_project.h"
#include "tools/assay/remote/start_server.h"

namespace assay {
namespace {

using calls::Kind;

// After the connection has gone, a thread may be stuck in writing to it. The supervisors need no help from us.
constexpr unsigned kSecondsToEnd = 30;

class Server {
 public:
  Server(fs::path home, int in, int out) : home_(std::move(home)), channel_(in, out) {}

  void Run() {
    try {
      while (true) {
        Handle(channel_.Receive());
      }
    } catch (const NotMeasured&) {
      RequestStop();
      alarm(kSecondsToEnd);
    }
  }

 private:
  void Handle(Message message) {
    switch (static_cast<Kind>(message.kind)) {
      case Kind::kStop:
        return RequestStop();
      case Kind::kAttach:
        return Answer<calls::Attach>(message);
      case Kind::kRelist:
        return Answer<calls::Relist>(message);
      case Kind::kSweep:
        return Answer<calls::Sweep>(message);
      case Kind::kPutPiece:
        return Obey<calls::PutPiece>(message);
      case Kind::kSettle:
        return Answer<calls::Settle>(message);
      case Kind::kPutOverlay:
        return Obey<calls::PutOverlay>(message);
      case Kind::kKeyOf:
        return AnswerAside<calls::KeyOf>(std::move(message));
      case Kind::kSlowdown:
        return Answer<calls::Slowdown>(message);
      case Kind::kKeep:
        return Answer<calls::Keep>(message);
      case Kind::kReadKept:
        return Answer<calls::ReadKept>(message);
      case Kind::kOpen:
        return Answer<calls::Open>(message);
      case Kind::kClose:
        return AnswerAside<calls::Close>(std::move(message));
      case Kind::kRun:
        return AnswerAside<calls::Run>(std::move(message));
      case Kind::kBuildTogether:
        return AnswerAside<calls::BuildTogether>(std::move(message));
      case Kind::kProbe:
        return AnswerAside<calls::Probe>(std::move(message));
      default:
        throw NotMeasured("an unknown call");
    }
  }

  void Send(Kind kind, std::int64_t call, std::string body) {
    channel_.Send({static_cast<int>(kind), call, std::move(body)});
  }

  Progress Relay(Kind kind) {
    return [this, kind](const std::string& line) { Send(kind, 0, line); };
  }

  auto Do(const auto& call, std::int64_t /*number*/) { return project_.value().Do(call); }

  calls::Attached Do(const calls::Attach& call, std::int64_t /*number*/) {
    const LocalHost::Settings settings{.remark = Relay(Kind::kRemark), .activity = Relay(Kind::kActivity)};
    return project_.emplace(home_ / call.project, call.tree, settings).Describe();
  }

  RunResult Do(const calls::Run& call, std::int64_t number) {
    return project_.value().Do(call, [&](Kind kind, const Piece& piece) { Send(kind, number, ToWire(piece)); });
  }

  std::optional<FinishedProbe> Do(const calls::Probe& call, std::int64_t /*number*/) {
    return ServeProbe(call, project_ ? project_->root() : home_, Relay(Kind::kRemark));
  }

  // For a call with no reply. Only files of the tree can fail to arrive, and Settle then says why.
  template <class Call>
  void Obey(const Message& message) {
    try {
      if (!unreported_) {
        project_.value().Do(FromWire<Call>(message.body));
      }
    } catch (const std::exception&) {
      unreported_ = std::current_exception();
    }
  }

  template <class Call>
  void Reply(const Message& message, const std::exception_ptr& earlier_error) {
    try {
      if (earlier_error) {
        std::rethrow_exception(earlier_error);
      }
      const typename Call::Reply reply = Do(FromWire<Call>(message.body), message.call);
      Send(Kind::kReply, message.call, ToWire(reply));
    } catch (const Refused& error) {
      Send(Kind::kRefused, message.call, error.what());
    } catch (const std::exception& error) {
      Send(Kind::kNotMeasured, message.call, error.what());
    }
  }

  template <class Call>
  void Answer(const Message& message) {
    Reply<Call>(message, unreported_);
  }

  // For what may take long, so that we go on listening.
  template <class Call>
  void AnswerAside(Message message) {
    work_.remove_if([](const std::future<void>& work) {
      return work.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    work_.push_back(std::async(std::launch::async, &Server::Reply<Call>, this, std::move(message), unreported_));
  }

  const fs::path home_;
  Channel channel_;
  std::optional<ServedProject> project_;
  std::exception_ptr unreported_;
  std::list<std::future<void>> work_;
};

// Returns what the stream was, so that no child can read or write there.
Fd Replace(int stream, int with) {
  Fd taken(fcntl(stream, F_DUPFD_CLOEXEC, 3));
  if (!taken || dup2(with, stream) < 0) {
    ThrowErrno("take", "the standard streams");
  }
  return taken;
}

}  // namespace

void Serve(const fs::path& home) {
  CatchInterrupts();
  unsetenv("SSH_AUTH_SOCK");  // A wrapper, or a master connection, may have forwarded the user's agent.
  const Fd in = Replace(STDIN_FILENO, Open("/dev/null", O_RDONLY).get());
  const Fd out = Replace(STDOUT_FILENO, STDERR_FILENO);
  WriteToPeer(out.get(), fmt::format("assay:{}\n", kServing));
  Server(home, in.get(), out.get()).Run();
}

}  // namespace assay
