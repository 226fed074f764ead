#include <cstdio>

#include "engine/run/session.h"
#include "engine/tokenizer/tokenizer.h"
#include "tools/model/backend_options.h"

namespace model {
namespace {

struct Arguments {
  std::string file;
  std::string prompt;
  std::uint64_t max_tokens = 128;
  BackendOptions backend{"cpu"};
};

int Run(const Arguments& arguments) {
  const engine::gguf::ModelFile file(arguments.file);
  const engine::arch::Model model(file);
  const engine::Tokenizer tokenizer(
      engine::Within(file.path(), [&] { return engine::VocabularyFromGguf(file.metadata()); }));
  const Running running = arguments.backend.Open(file, model);
  engine::Session session(model, *running.pass);
  engine::TokenId next = session.Next(tokenizer.Encode(arguments.prompt));
  fmt::print("{}", arguments.prompt);
  for (std::uint64_t count = 1; !tokenizer.EndsGeneration(next); ++count) {
    const std::string piece = tokenizer.Decode(next);
    // SentencePiece puts a space before the first word of a text.
    const bool opening_space = count == 1 && arguments.prompt.empty() && piece.starts_with(' ');
    fmt::print("{}", piece.substr(opening_space ? 1 : 0));
    if (std::fflush(stdout) != 0 || count == arguments.max_tokens ||
        session.positions() == std::min(model.context, running.pass->context()))
      break;
    next = session.Next({&next, 1});
  }
  fmt::print("\n");
  if (session.positions() == running.pass->context())
    fmt::print(stderr, "the context of {} tokens is full\n", session.positions());
  return records::kExitPass;
}

}  // namespace

Command GenerateCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {"generate", "Print a prompt and its greedy continuation",
          "assay-model generate model.gguf --prompt \"Once upon a time\" --max-tokens 64",
          Joined({{{"FILE", &arguments->file, "A GGUF file, or any shard of a split one"},
                   {"--prompt", &arguments->prompt, "The text to continue; no chat template is applied", true},
                   {"--max-tokens", &arguments->max_tokens,
                    "Stop after this many, if the text or the context has not ended"}},
                  arguments->backend.Options()}),
          [arguments] { return Run(*arguments); }};
}

}  // namespace model
