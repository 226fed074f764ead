#include "engine/parity/reference_set.h"

#include <unistd.h>

#include "engine/arch/keys.h"
#include "engine/hash.h"
#include "engine/json.h"
#include "engine/parity/npy.h"
#include "engine/run/session.h"

namespace engine {
namespace {

constexpr std::uint64_t kMaxManifestBytes = kMiB;
constexpr int kManifestVersion = 1;

struct Manifest {
  std::string engine;
  std::string architecture;
  std::vector<std::string> hashes;
  std::optional<std::uint64_t> draft_layer;
};

std::string Present(const std::string& folder, const char* name) {
  std::string path = folder + "/" + name;
  if (access(path.c_str(), F_OK) != 0) Refuse(Fault::kUnfinished, "it has no {}", name);
  return path;
}

Manifest ReadManifest(const std::string& folder) {
  const std::string text = ReadFile(Present(folder, "manifest.json"), kMaxManifestBytes);
  return ReadJson(text, "a manifest", [](const Json& json) {
    if (json.at("version") != kManifestVersion) Refuse(Fault::kMalformed, "its version is not {}", kManifestVersion);
    if (!json.value("complete", false)) Refuse(Fault::kUnfinished, "its manifest does not say \"complete\": true");
    Manifest manifest{json.at("engine").get<std::string>(), json.at("architecture").get<std::string>()};
    for (const Json& hash : json.at("model_sha256")) {  // A lone string is a list of one.
      for (char& digit : manifest.hashes.emplace_back(hash.get<std::string>())) {
        digit = static_cast<char>(std::tolower(static_cast<unsigned char>(digit)));
      }
    }
    if (json.contains("draft_layer")) {
      if (!json.at("draft_layer").is_number_unsigned())
        Refuse(Fault::kMalformed, "draft_layer is not one layer's index");
      manifest.draft_layer = json.at("draft_layer").get<std::uint64_t>();
    }
    return manifest;
  });
}

void CheckModel(const Manifest& manifest, const gguf::ModelFile& model) {
  if (manifest.architecture != model.architecture()) {
    Refuse(Fault::kForeign, "it is of architecture \"{}\", and the model of \"{}\"", Printable(manifest.architecture),
           Printable(model.architecture()));
  }
  const std::vector<std::string> hashes = ShardHashes(model);
  if (manifest.hashes != hashes) {
    Refuse(Fault::kStale, "it is of another model: this one's model_sha256 is {}", Json(hashes).dump());
  }
  if (!manifest.draft_layer) return;
  const arch::Keys keys(model);
  if (keys.TrunkLayers() == keys.AllLayers()) {
    Refuse(Fault::kMalformed, "it names draft layer {}, and the model has none", *manifest.draft_layer);
  }
  if (*manifest.draft_layer != keys.TrunkLayers()) {
    Refuse(Fault::kMalformed, "it names draft layer {}, and the model's is {}", *manifest.draft_layer,
           keys.TrunkLayers());
  }
}

ReferenceSet Read(const std::string& folder, const gguf::ModelFile& model) {
  const Manifest manifest = ReadManifest(folder);
  CheckModel(manifest, model);
  ReferenceSet set{manifest.engine, manifest.draft_layer, ReadNpy<std::int32_t>(Present(folder, "tokens.npy")),
                   ReadNpy<float>(Present(folder, "logits.npy"))};
  const std::uint64_t positions = set.tokens.values.size();
  const auto expect = [positions](const char* name, const gguf::Shape& shape, std::size_t dimensions) {
    if (shape.size() == dimensions && shape[0] == positions && positions != 0) return;
    Refuse(Fault::kMalformed, "{} has the shape {}, for {} tokens", name, gguf::ShapeText(shape), positions);
  };
  expect("tokens.npy", set.tokens.shape, 1);
  expect("logits.npy", set.logits.shape, 2);
  if (arch::Keys(model).Count(arch::key::kExperts) != 0) {
    set.routing = ReadNpy<std::int32_t>(Present(folder, "routing.npy"));
    expect("routing.npy", set.routing->shape, 3);
  }
  return set;
}

}  // namespace

std::vector<std::string> ShardHashes(const gguf::ModelFile& model) {
  std::vector<std::string> hashes;
  for (const gguf::ModelFile::Shard& shard : model.shards()) hashes.push_back(FileSha256(shard.path));
  return hashes;
}

ReferenceSet ReadReferenceSet(const std::string& folder, const gguf::ModelFile& model) {
  if (access((folder + "/").c_str(), R_OK) != 0) Refuse(Fault::kIo, "{} is not a folder that can be read", folder);
  try {
    return Read(folder, model);
  } catch (const Error& error) {
    const auto refuse = [&](Fault fault, const char* word) {
      Refuse(fault, "reference set {} is {}: {}", folder, word, error.what());
    };
    if (error.fault() == Fault::kUnfinished || error.fault() == Fault::kTruncated)
      refuse(Fault::kUnfinished, "unfinished");
    if (error.fault() == Fault::kStale) refuse(Fault::kStale, "stale");
    if (error.fault() == Fault::kForeign) refuse(Fault::kForeign, "foreign");
    if (error.fault() != Fault::kIo) refuse(Fault::kMalformed, "malformed");
    throw;
  }
}

Comparison CheckAgainst(const ReferenceSet& set, const arch::Model& model, Pass& pass, const Budget& budget) {
  if (set.draft_layer)
    Refuse(Fault::kUnsupported, "the set is of draft layer {}, which this engine does not run", *set.draft_layer);
  return CompareRuns(Session(model, pass), set.tokens.values, {set.logits, set.routing.value_or(Array<std::int32_t>())},
                     budget);
}

}  // namespace engine
