#include "tools/assay/runners/test_patterns.h"

#include <algorithm>

namespace assay {
namespace {

bool IsPytestId(std::string_view written) { return Contains(written, ".py::") || written.ends_with(".py"); }

// The texts between the stars. A test that the pattern names holds each of them.
Strings PiecesOf(const std::string& pattern) {
  const std::vector<std::string_view> pieces = Split(pattern, '*');
  return {pieces.begin(), pieces.end()};
}

template <class Places>
void AddPlaces(const Places& known, std::string_view key, std::vector<std::size_t>& places) {
  if (const auto found = known.find(key); found != known.end()) {
    places.insert(places.end(), found->second.begin(), found->second.end());
  }
}

}  // namespace

TestPatterns::TestPatterns(const Strings& written) {
  std::vector<std::size_t> starred;
  std::map<std::string, int> uses;
  for (std::size_t place = 0; place < written.size(); ++place) {
    const std::string& dotted = dotted_.emplace_back(DottedName(written[place]));
    if (Contains(dotted, "*")) {
      starred.push_back(place);
      std::ranges::for_each(PiecesOf(dotted), [&](const std::string& piece) { ++uses[piece]; });
      continue;
    }
    names_[dotted].push_back(place);
    if (IsPytestId(written[place])) {
      const std::string_view file = std::string_view(dotted).substr(0, dotted.size() - std::size(".py") + 1);
      containers_[dotted.ends_with(".py") ? ReplaceAll(std::string(file), "/", ".") : dotted].push_back(place);
    }
  }
  const auto how_common = [&](const std::string& piece) { return std::pair(piece.empty(), uses.at(piece)); };
  for (const std::size_t place : starred) {
    const std::string rarest = std::ranges::min(PiecesOf(dotted_[place]), {}, how_common);
    patterns_by_piece_[rarest].push_back(place);
    piece_sizes_.insert(rarest.size());
  }
}

void TestPatterns::AddNaming(std::string_view name, std::vector<std::size_t>& places) const {
  AddPlaces(names_, name, places);
  std::vector<std::size_t> candidates;
  for (const std::size_t size : piece_sizes_) {
    const std::size_t last_start = size == 0 ? 0 : name.size();
    for (std::size_t start = 0; start <= last_start && start + size <= name.size(); ++start) {
      AddPlaces(patterns_by_piece_, name.substr(start, size), candidates);
    }
  }
  std::ranges::copy_if(candidates, std::back_inserter(places),
                       [&](std::size_t place) { return MatchesStars(dotted_[place], name); });
}

std::vector<std::size_t> TestPatterns::Naming(std::string_view test) const {
  std::vector<std::size_t> places;
  if (test.empty()) {
    return places;
  }
  AddNaming(test, places);
  const std::string_view function = test.ends_with(']') ? test.substr(0, test.find('[')) : test;
  if (function.size() < test.size() && !function.empty()) {
    AddNaming(function, places);
  }
  for (std::size_t dot = function.find('.'); dot != std::string_view::npos; dot = function.find('.', dot + 1)) {
    AddPlaces(containers_, function.substr(0, dot), places);
  }
  return places;
}

bool NamesTest(std::string_view written, std::string_view test) {
  return !TestPatterns({std::string(written)}).Naming(test).empty();
}

bool MatchesStars(std::string_view pattern, std::string_view text) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) {
    return pattern == text;
  }
  if (!Consume(text, pattern.substr(0, star))) {
    return false;
  }
  pattern.remove_prefix(star + 1);
  while ((star = pattern.find('*')) != std::string_view::npos) {
    const std::size_t at = text.find(pattern.substr(0, star));
    if (at == std::string_view::npos) {
      return false;
    }
    text.remove_prefix(at + star);
    pattern.remove_prefix(star + 1);
  }
  return text.ends_with(pattern);
}

std::string DottedName(std::string_view id) {
  if (!Contains(id, ".py::")) {
    return std::string(id);
  }
  const std::size_t parameters = std::min(id.find('['), id.size());
  std::string name(id.substr(0, parameters));
  for (const char* separator : {".py::", "::", "/"}) {
    name = ReplaceAll(std::move(name), separator, ".");
  }
  return name.append(id.substr(parameters));
}

}  // namespace assay
