#include "tools/assay/runners/printed_skips.h"

namespace assay {
namespace {

// "Skipped: 0", "skip: false", "SKIPPING nothing".
constexpr const char* kOfNone = R"((?xi)^\W* skip\w* \W+
    (?: 0 (?: $ | [,;|/)] | \ \( | \ +(?:tests?|of)\b | \ +\w+[:=] ) | (?:none|nothing|false|no|off)\W*$ ))";

// "SKIP no model", "[skipped] x", "Skipping: no card", "Skipping."
constexpr const char* kCertain = R"((?x)^\s* (?: SKIP(?!\w) | (?i:
    \[\ *skip(?:ped|ping)?\ *\] | skip: | skip(?:ped|ping) (?: \ *[:,(] | \ +- | [.!]*$ ) )))";

// "Skipping the fp8 kernels", "No CUDA device, skipping", "WARNING: skipping the test".
constexpr const char* kLikely = R"((?xi)^\s* skip(?:ped|ping)\s |
    ^(?!--\ ) (?=.*\b(?:tests?|GPUs?|CUDA|devices?|cards?)\b) .* [],;.:-]\ +skipping\b)";

// What is skipped is a step of a build or a piece of data, or is done already.
constexpr const char* kOfAChore = R"((?xi)
    \b (?: already | up.to.date | unchanged | cached | as\ it\ is\ not\ installed ) \b |
    \b skip(?:ped|ping)\ +(?!.*\btests?\b(?![/.]\w)) (?: \d+\ (?!cases?\b|checks?\b) | (?:\S+\ ){0,2}?
      (?: (?:re)?build | (?:byte.)?compil | download | (?:un)?install | upgrad | updat | fetch | acquire | checkout |
          submodule | wheel | link | configur | packag | generat | bytecode | incompatible | optional | warm.?up |
          clean.?up | cache | header | comment | blank | empty | duplicate | whitespace | padding | line\b | rows?\b )))";

constexpr std::size_t kMostBytesRead = 1000;

}  // namespace

PrintedSkips::Patterns::Patterns() : of_none(kOfNone), certain(kCertain), likely(kLikely), of_a_chore(kOfAChore) {}

bool PrintedSkips::Match(std::string_view line) {
  line = Trim(line).substr(0, kMostBytesRead);
  if (!Contains(line, "kip") && !Contains(line, "KIP")) {
    return false;
  }
  if (!patterns_) {
    patterns_.emplace();
  }
  if (patterns_->of_none.Search(line)) {
    return false;
  }
  return patterns_->certain.Search(line) || (patterns_->likely.Search(line) && !patterns_->of_a_chore.Search(line));
}

}  // namespace assay
