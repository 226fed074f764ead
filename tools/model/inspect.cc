#include <memory>

#include "engine/text.h"
#include "records/verdict.h"
#include "tools/model/command.h"
#include "tools/model/describe.h"

namespace model {
namespace {

using engine::FormatSize;
using engine::Printable;

struct Arguments {
  std::string file;
  bool json = false;
};

void PrintListing(const engine::gguf::ModelFile& file) {
  const records::GgufHeader header = Describe(file);
  fmt::print("file          {}\n", header.file);
  fmt::print("format        GGUF {}, {} in {} shard{}\n", header.gguf_version, FormatSize(header.file_bytes),
             header.shards, header.shards == 1 ? "" : "s");
  fmt::print("architecture  {}\n", header.architecture.empty() ? "(none)" : Printable(header.architecture));
  fmt::print("read          {}\n", FormatSize(header.bytes_read));
  fmt::print("\nkeys: {}\n", header.keys);
  for (const auto& [key, value] : file.metadata().values) fmt::print("  {:<48} {}\n", Printable(key), value.Summary());
  fmt::print("\ntensors: {}\n", header.tensors);
  for (const engine::gguf::TensorInfo& tensor : file.tensors()) {
    fmt::print("  {:<40} {:<12} {:<22} {:>12}\n", Printable(tensor.name), engine::TypeName(tensor.type),
               engine::gguf::ShapeText(tensor.shape),
               engine::FindTraits(tensor.type) != nullptr ? FormatSize(tensor.Bytes()) : "?");
  }
}

int Run(const Arguments& arguments) {
  const engine::gguf::ModelFile file(arguments.file);
  if (arguments.json) {
    fmt::print("{}\n", records::Write(Describe(file)));
  } else {
    PrintListing(file);
  }
  return records::kExitPass;
}

}  // namespace

Command InspectCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {"inspect",
          "List the keys and tensors of a GGUF file, reading only its header",
          "assay-model inspect model-00002-of-00009.gguf --json",
          {{"FILE", &arguments->file, "A GGUF file, or any shard of a split one"},
           {"--json", &arguments->json, "Print one gguf_header record"}},
          [arguments] { return Run(*arguments); }};
}

}  // namespace model
