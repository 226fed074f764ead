#include <memory>

#include "engine/file.h"
#include "engine/text.h"
#include "engine/tokenizer/tokenizer.h"
#include "records/verdict.h"
#include "tools/model/command.h"

namespace model {
namespace {

struct Arguments {
  std::string file;
  std::string text_file;
  bool no_bos = false;
  bool no_special = false;
};

int Run(const Arguments& arguments) {
  const engine::Tokenizer tokenizer(engine::ReadVocabulary(arguments.file));
  const std::string text = engine::ReadFile(arguments.text_file, engine::kMaxTextBytes);
  const std::vector<engine::TokenId> ids = engine::Within(arguments.text_file, [&] {
    return tokenizer.Encode(engine::WithoutBom(text), {!arguments.no_bos, !arguments.no_special});
  });
  if (text.find("\r\n") != std::string::npos) {
    fmt::print(stderr, "note: {} has CRLF line ends, and each CR is tokenized as text\n", arguments.text_file);
  }
  std::string line;
  for (const engine::TokenId id : ids) line.append(line.empty() ? "" : " ").append(std::to_string(id));
  fmt::print("{}\n", line);
  return records::kExitPass;
}

}  // namespace

Command TokenizeCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {"tokenize",
          "Print the token ids of a text on one line",
          "assay-model tokenize model.gguf --text-file prompt.txt > tokens.txt",
          {{"FILE", &arguments->file, "A GGUF file or a tokenizer.json"},
           {"--text-file", &arguments->text_file, "The text, taken byte for byte apart from a leading BOM", true},
           {"--no-bos", &arguments->no_bos, "Add no BOS or EOS token"},
           {"--no-special", &arguments->no_special, "Take control tokens such as <s> in the text as plain text"}},
          [arguments] { return Run(*arguments); }};
}

}  // namespace model
