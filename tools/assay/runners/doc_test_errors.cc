#include "tools/assay/runners/doc_test_errors.h"

namespace assay {
namespace {

constexpr std::size_t kMostErrors = 10'000, kMostBytesOfALine = 400;

std::pair<std::string, std::int64_t> PlaceFoundBy(const Regex& pattern) {
  std::string_view line = pattern.Group(2);
  return {std::string(pattern.Group(1)), ConsumeNumber(line).value_or(0)};
}

}  // namespace

void DocTestErrors::Line(std::string_view line) {
  const std::size_t start = std::min(line.find("error["), line.find("error: "));
  if (start != std::string_view::npos) {
    headline_ = Cut(line.substr(start), kMostBytesOfALine);
  } else if (!headline_.empty() && errors_.size() < kMostErrors && place_.Search(line)) {
    errors_.try_emplace(PlaceFoundBy(place_), std::exchange(headline_, "") + "\n" + Cut(line, kMostBytesOfALine));
  } else if (Contains(line, "warning: ")) {
    headline_.clear();
  }
}

std::map<std::string, std::string> DocTestErrors::ShareOut(const Strings& failed_tests) {
  std::map<Place, std::string> starts;
  for (const std::string& test : failed_tests) {
    if (test_.Search(test)) {
      starts.emplace(PlaceFoundBy(test_), test);
    }
  }
  std::map<std::string, std::string> by_test;
  for (const auto& [place, text] : std::exchange(errors_, {})) {
    const auto next = starts.upper_bound(place);
    if (next != starts.begin() && std::prev(next)->first.first == place.first) {
      by_test.emplace(std::prev(next)->second, text);
    }
  }
  return by_test;
}

}  // namespace assay
