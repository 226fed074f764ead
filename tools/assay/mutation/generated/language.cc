#include "tools/assay/mutation/generated/language.h"

#include <algorithm>

namespace assay {

const std::vector<Language>& Languages() {
  static const std::vector<Language> kLanguages = {CLanguage(), PythonLanguage()};
  return kLanguages;
}

const Language* FindLanguage(std::string_view path) {
  const auto found = std::ranges::find_if(Languages(), [path](const Language& each) { return each.owns(path); });
  return found == Languages().end() ? nullptr : &*found;
}

const Language& LanguageOf(std::string_view path) {
  const Language* language = FindLanguage(path);
  return language != nullptr ? *language : Languages().front();
}

}  // namespace assay
