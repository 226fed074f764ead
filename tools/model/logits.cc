#include <filesystem>

#include "engine/parity/npy.h"
#include "engine/run/session.h"
#include "tools/model/backend_options.h"

namespace model {
namespace {

constexpr std::uint64_t kMaxTokenFileBytes = 64 * engine::kMiB;

struct Arguments {
  std::string file;
  std::string tokens;
  std::string out;
  std::string routing;
  std::string routing_out;
  BackendOptions backend{"reference"};
};

// A pipe has no such name, and stands for itself.
std::filesystem::path Resolved(const std::string& path) {
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  return error ? std::filesystem::path(path) : resolved;
}

// A slip of the hand must not cost a model.
void RefuseOverwrites(const Arguments& arguments, const engine::gguf::ModelFile& file) {
  std::vector<std::string> taken = {arguments.tokens, arguments.routing};
  for (const auto& shard : file.shards()) taken.push_back(shard.path);
  for (const std::string& output : {arguments.out, arguments.routing_out}) {
    for (const std::string& other : taken) {
      if (!output.empty() && !other.empty() && Resolved(output) == Resolved(other)) {
        throw records::Refused(fmt::format("writing {} would replace a file that this command uses", output));
      }
    }
    taken.push_back(output);
  }
}

int Run(const Arguments& arguments) {
  const engine::gguf::ModelFile file(arguments.file);
  const engine::arch::Model model(file);
  RefuseOverwrites(arguments, file);
  if (model.experts == 0 && !arguments.routing_out.empty())
    throw records::Refused("a dense model has no routing to write");
  const std::string text = engine::ReadFile(arguments.tokens, kMaxTokenFileBytes);
  const std::vector<std::int32_t> tokens = engine::Within(arguments.tokens, [&] { return engine::ParseIds(text); });
  std::optional<engine::Array<std::int32_t>> forced;
  if (!arguments.routing.empty()) forced = engine::ReadNpy<std::int32_t>(arguments.routing);

  const Running running = arguments.backend.Open(file, model);
  const engine::Outputs outputs = engine::Session(model, *running.pass).Run(tokens, forced ? &*forced : nullptr);
  const auto write = [](const std::string& path, const char* what, const auto& array) {
    engine::WriteNpy(path, array);
    fmt::print("wrote {}: {} {}\n", path, what, engine::gguf::ShapeText(array.shape));
  };
  write(arguments.out, "logits", outputs.logits);
  if (!arguments.routing_out.empty()) write(arguments.routing_out, "routing", outputs.routing);
  return records::kExitPass;
}

}  // namespace

Command LogitsCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {"logits", "Run a model on token ids, and write a row of logits for each",
          "assay-model logits model.gguf --tokens tokens.txt --out logits.npy --backend cpu",
          Joined({{{"FILE", &arguments->file, "A GGUF file, or any shard of a split one"},
                   {"--tokens", &arguments->tokens, "A text file of ids, between spaces, commas or lines", true},
                   {"--out", &arguments->out, "The .npy file to write: float32 [tokens, vocabulary]", true},
                   {"--routing", &arguments->routing, "Force these experts: a .npy of [tokens, layers, experts used]"},
                   {"--routing-out", &arguments->routing_out, "Write the router's own choices, in that form"}},
                  arguments->backend.Options()}),
          [arguments] { return Run(*arguments); }};
}

}  // namespace model
