// The options of every subcommand that runs a model.
#pragma once

#include "engine/run/backend.h"
#include "engine/run/workers.h"
#include "engine/text.h"
#include "records/verdict.h"
#include "tools/model/command.h"

namespace model {

struct BackendOptions {
  static constexpr std::uint64_t kMaxThreads = 1024;

  std::string name;
  std::uint64_t threads = 0;

  Option NameOption() { return {"--backend", &name, "reference (float activations) or cpu (threads, int8 experts)"}; }
  Option ThreadsOption() {
    return {"--threads", &threads, "Threads of the cpu back end; default: one for each processor"};
  }

  std::unique_ptr<engine::Backend> Open() const {
    if (threads > kMaxThreads) throw records::Refused(fmt::format("--threads is over the limit of {}", kMaxThreads));
    if (name == "reference") return engine::ReferenceBackend();
    if (name == "cpu") return engine::CpuBackend(threads != 0 ? threads : engine::AvailableThreads());
    if (name == "cuda") throw records::NotMeasured("this engine has no cuda back end; use reference or cpu");
    throw records::Refused(fmt::format("unknown back end \"{}\"; known: reference, cpu", engine::Printable(name)));
  }
};

}  // namespace model
