// Hugging Face's tokenizer.json, in two stages: the vocabulary with its text steps, then the special ids.
#include "engine/json.h"
#include "engine/text.h"
#include "engine/tokenizer/unicode.h"
#include "engine/tokenizer/vocabulary.h"

namespace engine {
namespace {

constexpr std::size_t kMaxSplits = 32;

const Json& Member(const Json& object, const char* name) {
  static const Json kNull;
  return object.contains(name) ? object.at(name) : kNull;
}

// Absent, null, false, 0 and "" all mean that a setting is off.
bool IsSet(const Json& value) {
  if (value.is_string()) return !value.get_ref<const std::string&>().empty();
  return !(value.is_null() || value == false || value == 0);
}

[[noreturn]] void RefuseStep(const char* stage, const Json& step) {
  Refuse(Fault::kUnsupported, "this {} of type \"{}\" is not supported; use the model's GGUF file", stage,
         Printable(step.value("type", "")));
}

// A stage is null, one step, or a Sequence of steps.
std::vector<const Json*> Steps(const Json& stage, const char* list) {
  if (stage.is_null()) return {};
  if (stage.at("type") != "Sequence") return {&stage};
  std::vector<const Json*> steps;
  for (const Json& step : stage.at(list)) steps.push_back(&step);
  return steps;
}

TokenId SetPiece(const Json& id, const std::string& piece, Vocabulary& vocabulary) {
  if (!id.is_number_unsigned() || id.get<std::uint64_t>() >= kMaxPieces) {
    Refuse(Fault::kOutOfRange, "the id of \"{}\" is not a whole number below {}", Printable(piece), kMaxPieces);
  }
  const auto index = id.get<std::size_t>();
  if (index >= vocabulary.pieces.size()) vocabulary.pieces.resize(index + 1);
  if (!vocabulary.pieces[index].empty() && vocabulary.pieces[index] != piece) {
    Refuse(Fault::kMalformed, "id {} is both \"{}\" and \"{}\"", index, Printable(vocabulary.pieces[index]),
           Printable(piece));
  }
  vocabulary.pieces[index] = piece;
  return static_cast<TokenId>(index);
}

void ReadModel(const Json& model, Vocabulary& vocabulary) {
  if (model.value("type", "BPE") != "BPE") RefuseStep("model", model);
  for (const char* setting : {"dropout", "continuing_subword_prefix", "end_of_word_suffix"}) {
    if (IsSet(Member(model, setting))) Refuse(Fault::kUnsupported, "model.{} is not supported", setting);
  }
  for (const auto& [piece, id] : model.at("vocab").get_ref<const Json::object_t&>()) SetPiece(id, piece, vocabulary);
  for (const Json& merge : model.at("merges")) {
    if (merge.is_string()) {
      vocabulary.merges.push_back(ParseMerge(merge.get_ref<const std::string&>()));
    } else {
      vocabulary.merges.emplace_back(merge.at(0).get<std::string>(), merge.at(1).get<std::string>());
    }
  }
  vocabulary.drops_early = true;
  vocabulary.whole_words = IsSet(Member(model, "ignore_merges"));
}

void ReadNormalizer(const Json& stage, Vocabulary& vocabulary) {
  for (const Json* step : Steps(stage, "normalizers")) {
    const Json& type = step->at("type");
    if (type == "NFC") {
      vocabulary.composes = true;
    } else if (type == "Prepend" && step->at("prepend").get<std::string>() == kMetaspace) {
      vocabulary.space_prefix = true;
    } else if (type == "Replace" && Member(step->at("pattern"), "String") == " " &&
               step->at("content").get<std::string>() == kMetaspace) {
      vocabulary.scheme = Scheme::kMetaspaceBpe;
    } else {
      RefuseStep("normalizer", *step);
    }
  }
}

void ReadByteLevel(const Json& step, Vocabulary& vocabulary) {
  if (IsSet(Member(step, "add_prefix_space"))) vocabulary.word_prefix = WordPrefix{vocabulary.splits.size()};
  if (step.value("use_regex", true)) vocabulary.splits.push_back(NamedSplits("gpt-2").front());
}

// Older files have add_prefix_space, and newer ones prepend_scheme.
void ReadMetaspace(const Json& step, Vocabulary& vocabulary) {
  const std::string scheme = step.value("add_prefix_space", true) ? step.value("prepend_scheme", "always") : "never";
  const bool known_scheme = scheme == "always" || scheme == "first" || scheme == "never";
  const bool first_step = vocabulary.splits.empty() && !vocabulary.word_prefix;
  if (!known_scheme || !first_step || step.at("replacement").get<std::string>() != kMetaspace) {
    RefuseStep("pre_tokenizer", step);
  }
  vocabulary.scheme = Scheme::kMetaspaceBpe;
  if (scheme != "never") vocabulary.word_prefix = WordPrefix{0, scheme == "first"};
  if (step.value("split", true)) vocabulary.splits.push_back(fmt::format("{0}[^{0}]*", kMetaspace));
}

// Returns whether one of the steps respells bytes.
bool ReadPreTokenizer(const Json& stage, Vocabulary& vocabulary) {
  bool byte_level = false;
  for (const Json* step : Steps(stage, "pretokenizers")) {
    const Json& type = step->at("type");
    const Json& pattern = Member(*step, "pattern");
    std::vector<std::string>& splits = byte_level ? vocabulary.late_splits : vocabulary.splits;
    if (type == "ByteLevel" && !byte_level) {
      ReadByteLevel(*step, vocabulary);
      byte_level = true;
    } else if (type == "Metaspace") {
      ReadMetaspace(*step, vocabulary);
    } else if (type == "Digits") {
      splits.emplace_back(IsSet(Member(*step, "individual_digits")) ? R"(\p{N})" : R"(\p{N}+)");
    } else if (type == "Punctuation" && Member(*step, "behavior") == "Contiguous") {
      splits.push_back(NamedSplits("falcon").front());
    } else if (type == "Split" && pattern.contains("Regex") && step->at("behavior") == "Isolated") {
      splits.push_back(pattern.at("Regex").get<std::string>());
    } else if (type != "Split" || Member(pattern, "String") != " " || vocabulary.scheme != Scheme::kMetaspaceBpe) {
      RefuseStep("pre_tokenizer", *step);  // A split at spaces that are already respelled does nothing, and may stay.
    }
  }
  return byte_level;
}

bool HasEveryByte(const Json& pieces) {
  for (int byte = 0; byte < 256; ++byte) {
    if (!pieces.contains(RespellBytes(std::string(1, static_cast<char>(byte))))) return false;
  }
  return true;
}

void ReadVocabularyStage(const Json& file, Vocabulary& vocabulary) {
  ReadModel(file.at("model"), vocabulary);
  ReadNormalizer(Member(file, "normalizer"), vocabulary);
  const bool byte_level = ReadPreTokenizer(Member(file, "pre_tokenizer"), vocabulary);
  if (vocabulary.splits.size() + vocabulary.late_splits.size() > kMaxSplits) {
    Refuse(Fault::kOverLimit, "the pre_tokenizer is over the limit of {} steps", kMaxSplits);
  }
  const bool supported = vocabulary.scheme == Scheme::kByteBpe
                             ? byte_level && !vocabulary.space_prefix
                             : !byte_level && IsSet(Member(file.at("model"), "byte_fallback"));
  if (byte_level && IsSet(Member(file.at("model"), "unk_token")) && !HasEveryByte(file.at("model").at("vocab"))) {
    Refuse(Fault::kUnsupported, "model.unk_token in a byte-level vocabulary that lacks bytes is not supported");
  }
  if (!supported)
    Refuse(Fault::kUnsupported, "the model is neither byte-level BPE nor metaspace BPE with byte_fallback");
}

// The post-processor's template alone says which ids go around a text; a piece's spelling does not.
void ReadTemplate(const Json& step, Vocabulary& vocabulary) {
  std::vector<TokenId>* side = &vocabulary.before;
  for (const Json& item : step.at("single")) {
    if (item.contains("Sequence")) {
      side = &vocabulary.after;
      continue;
    }
    const auto name = item.at("SpecialToken").at("id").get<std::string>();
    for (const Json& id : step.at("special_tokens").at(name).at("ids")) {
      if (!id.is_number_unsigned() || id.get<std::uint64_t>() >= vocabulary.pieces.size()) {
        Refuse(Fault::kOutOfRange, "the id of {} in the post_processor is out of range", Printable(name));
      }
      side->push_back(id.get<TokenId>());
    }
  }
}

SpecialToken ReadAddedToken(const Json& added, Vocabulary& vocabulary) {
  const auto content = added.at("content").get<std::string>();
  const bool normalized = IsSet(Member(added, "normalized"));
  const bool respelled = normalized && vocabulary.scheme == Scheme::kMetaspaceBpe;
  const bool recomposed = normalized && vocabulary.composes && ToNfc(content) != content;
  if (respelled || recomposed || IsSet(Member(added, "single_word"))) {
    Refuse(Fault::kUnsupported, "added token {} is {}, which is not supported", Printable(content),
           respelled || recomposed ? "normalized" : "single_word");
  }
  return {SetPiece(added.at("id"), content, vocabulary), IsSet(Member(added, "special")),
          IsSet(Member(added, "lstrip")), IsSet(Member(added, "rstrip")), normalized};
}

void ReadSpecialsStage(const Json& file, Vocabulary& vocabulary) {
  vocabulary.unicode_spaces = true;
  for (const Json& added : Member(file, "added_tokens"))
    vocabulary.specials.push_back(ReadAddedToken(added, vocabulary));
  for (const Json* step : Steps(Member(file, "post_processor"), "processors")) {
    if (step->at("type") == "TemplateProcessing") {
      ReadTemplate(*step, vocabulary);
    } else if (step->at("type") != "ByteLevel") {
      RefuseStep("post_processor", *step);
    }
  }
}

}  // namespace

Vocabulary VocabularyFromJson(std::string_view text) {
  return ReadJson(text, "a tokenizer.json", [](const Json& file) {
    Vocabulary vocabulary;
    ReadVocabularyStage(file, vocabulary);
    ReadSpecialsStage(file, vocabulary);
    return vocabulary;
  });
}

}  // namespace engine
