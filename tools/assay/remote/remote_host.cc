#include "tools/assay/remote/remote_host.h"

#include "tools/assay/remote/remote_sandbox.h"
#include "tools/assay/remote/send_tree.h"

namespace assay {

void RemoteHost::Connect() const {
  const LocalHost::Settings& settings = local_.settings();
  try {
    connection_.emplace(destination_, settings.wait_s, settings.remark, settings.activity);
    processors_ = SendTree(*connection_, local_).processors;
  } catch (const NotMeasured& error) {
    why_unusable_ = error.what();
    connection_.reset();
  }
}

Connection& RemoteHost::connection() const {
  std::call_once(tried_, [this] { Connect(); });
  if (!connection_) {
    throw NotMeasured(why_unusable_);
  }
  return *connection_;
}

RunKey RemoteHost::KeyOf(const Gate& gate) {
  const std::scoped_lock lock(mutex_);
  if (!keys_.contains(&gate)) {
    keys_.emplace(&gate, connection().Ask(calls::KeyOf{gate.name}));
  }
  return keys_.at(&gate);
}

std::unique_ptr<Sandbox> RemoteHost::Open(const SandboxOptions& options) { return OpenRemoteSandbox(*this, options); }

double RemoteHost::Slowdown() const {
  try {
    return connection().Ask(calls::Slowdown{});
  } catch (const NotMeasured&) {  // The next run will say why.
    return 1;
  }
}

int RemoteHost::Processors() const {
  std::call_once(tried_, [this] { Connect(); });
  return processors_;
}

fs::path RemoteHost::Keep(const std::string& name, const std::string& bytes) {
  return connection().Ask(calls::Keep{name, bytes});
}

std::string RemoteHost::ReadKept(const std::string& name) { return connection().Ask(calls::ReadKept{name}); }

calls::Request RemoteHost::Prepare(const RunRequest& request) {
  if (request.overlay->empty()) {
    return {request.gate->name, 0, request};
  }
  const std::scoped_lock lock(mutex_);
  if (!overlays_.contains(request.overlay)) {
    calls::PutOverlay call{++last_overlay_, *request.overlay};
    std::erase_if(overlays_, [&](const auto& sent) {
      const bool is_unused = sent.first.use_count() == 1;
      if (is_unused) {
        call.unused.push_back(sent.second);
      }
      return is_unused;
    });
    connection().Tell(call);
    overlays_[request.overlay] = call.number;
  }
  return {request.gate->name, overlays_.at(request.overlay), request};
}

}  // namespace assay
