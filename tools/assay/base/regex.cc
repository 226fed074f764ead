#include "tools/assay/base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

namespace assay {

struct Regex::State {
  std::string pattern;
  pcre2_code* code = nullptr;
  pcre2_match_data* match = nullptr;
  std::string_view text;
  ~State() {
    pcre2_match_data_free(match);
    pcre2_code_free(code);
  }
};

Regex::Regex(const std::string& pattern) : state_(std::make_unique<State>()) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  state_->pattern = pattern;
  state_->code =
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(), 0, &error, &offset, nullptr);
  if (state_->code == nullptr) {
    std::array<PCRE2_UCHAR, 256> message{};
    pcre2_get_error_message(error, message.data(), message.size());
    throw Refused(fmt::format("'{}' is not a regular expression: {}", Printable(pattern),
                              reinterpret_cast<const char*>(message.data())));
  }
  pcre2_jit_compile(state_->code, PCRE2_JIT_COMPLETE);
  state_->match = pcre2_match_data_create_from_pattern(state_->code, nullptr);
}

Regex::Regex(Regex&&) noexcept = default;
Regex::~Regex() = default;

bool Regex::Search(std::string_view text, std::size_t from) {
  state_->text = text;
  const auto* subject = reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
  const int status = pcre2_match(state_->code, subject, text.size(), from, 0, state_->match, nullptr);
  if (status < 0 && status != PCRE2_ERROR_NOMATCH) {
    throw NotMeasured(fmt::format("the pattern '{}' takes too many steps on this text", state_->pattern));
  }
  return status >= 0;
}

std::string_view Regex::Group(std::size_t index) const {
  if (index >= pcre2_get_ovector_count(state_->match)) {
    return {};
  }
  const PCRE2_SIZE* span = pcre2_get_ovector_pointer(state_->match) + 2 * index;
  return span[0] == PCRE2_UNSET ? std::string_view() : state_->text.substr(span[0], span[1] - span[0]);
}

std::string_view Regex::Named(const char* name) const {
  const int index = pcre2_substring_number_from_name(state_->code, reinterpret_cast<PCRE2_SPTR>(name));
  return index < 0 ? std::string_view() : Group(index);
}

std::size_t Regex::End() const { return pcre2_get_ovector_pointer(state_->match)[1]; }

}  // namespace assay
