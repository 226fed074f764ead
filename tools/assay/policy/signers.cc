#include "tools/assay/policy/signers.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <set>

#include "tools/assay/base/regex.h"

namespace assay {
namespace {

constexpr std::size_t kMostLines = 2000;

std::string Lower(std::string text) {
  for (char& c : text) {
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return text;
}

// Empty unless the key is whole: fields that each start with their length in four bytes.
std::string Fingerprint(std::string_view key) {
  std::vector<unsigned char> bytes(key.size());
  const int decoded =
      EVP_DecodeBlock(bytes.data(), reinterpret_cast<const unsigned char*>(key.data()), static_cast<int>(key.size()));
  bytes.resize(std::max<std::ptrdiff_t>(0, decoded - std::ranges::count(key, '=')));
  std::size_t at = 0, fields = 0;
  for (; at + 4 <= bytes.size(); ++fields) {
    std::size_t length = 0;
    for (int i = 0; i < 4; ++i) {
      length = length << 8 | bytes[at++];
    }
    at += length;
  }
  if (at != bytes.size() || fields < 2) {
    return "";
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  std::array<unsigned char, 2 * digest.size()> text{};
  EVP_EncodeBlock(text.data(), SHA256(bytes.data(), bytes.size(), digest.data()), digest.size());
  return fmt::format("SHA256:{}", Trim(reinterpret_cast<const char*>(text.data()), "="));
}

}  // namespace

Signers::Signers(std::string_view text, const std::string& file) {
  RefuseUtf16(text, file);
  Regex form(
      R"re(^("[^"]+"|[^\s"]+)\s+(?:((?:[^\s"]|"[^"]*")++)\s+)??((?:ssh|ecdsa|sk|rsa)-\S+)\s+(AAAA[\w+/=]+)(?:\s|$))re");
  Regex known_options(
      R"re((?i)^(?:(?:(cert-authority)|namespaces="[^"]*"|valid-(?:after|before)="\d{8}(?:\d{4}|\d{6})?(?:Z|UTC)?")(?:,(?!$)|$))*$)re");
  const std::string plain = ReplaceAll(ReplaceAll(std::string(WithoutBom(text)), "\r\n", "\n"), "\r", "\n");
  std::size_t number = 0;
  for (const std::string_view whole : Split(plain, '\n')) {
    ++number;
    const std::string_view line = Trim(whole);
    if (line.empty() || line.starts_with('#')) {
      continue;
    }
    const auto refuse = [&](const std::string& why) { throw Refused(fmt::format("{}:{}: {}", file, number, why)); };
    if (!form.Search(line)) {
      refuse("a signer's line is `NAME [OPTIONS] KEY-TYPE KEY`, with the name first");
    }
    if (lines_.size() == kMostLines) {
      throw Refused(fmt::format("{} has more than {} keys", file, kMostLines));
    }
    const std::string options(form.Group(2));
    if (!known_options.Search(options)) {
      refuse(fmt::format(R"(`{}` is not cert-authority, namespaces="…", valid-after="YYYYMMDD" or )"
                         R"(valid-before="YYYYMMDD"; names are joined by commas, with no blank)",
                         Printable(Cut(options, 100))));
    }
    SignerLine& added = lines_.emplace_back();
    for (const std::string_view name : Split(Trim(form.Group(1), "\""), ',')) {
      added.names.emplace_back(name);
    }
    if (added.names.empty()) {
      refuse("the line names nobody");
    }
    added.certificate = Contains(form.Group(3), "-cert-");
    added.key = added.certificate ? std::string(form.Group(4)) : Fingerprint(form.Group(4));
    if (added.key.empty()) {
      refuse("the key is cut short or damaged; copy it again from its .pub file, on one line");
    }
    added.grant =
        fmt::format("{} {}{} {}", form.Group(1), options.empty() ? "" : options + " ", form.Group(3), form.Group(4));
    added.authority = !known_options.Group(1).empty();
  }
}

Signers Signers::At(const Git& git, const std::string& commit, const Config& config) {
  if (config.trust.signers.empty()) {
    return {};
  }
  const Tree found = ParseTree(git.Run({"--literal-pathspecs", "ls-tree", "-z", commit, "--", config.trust.signers}));
  if (found.empty()) {
    return {};
  }
  const std::string name = fmt::format("{}:{}", commit.substr(0, 12), config.trust.signers);
  if (found.front().mode != kModeFile && found.front().mode != kModeExecutable) {
    throw Refused(name + " is a link or a folder; `signers` names a plain file");
  }
  const std::optional<std::string> text = git.Blobs({found.front().id}, kMiB).front();
  if (!text) {
    throw Refused(name + " is larger than the limit of 1 MiB");
  }
  return {*text, name};
}

std::string Signers::Text() const {
  std::string text;
  for (const SignerLine& line : lines_) {
    text += line.grant + "\n";
  }
  return text;
}

std::string Signers::Holder(const std::string& name) const {
  std::set<std::string> known = {Lower(name)};  // Names and keys.
  const SignerLine* first = nullptr;
  for (std::size_t size = 0; size != known.size();) {
    size = known.size();
    for (const SignerLine& line : lines_) {
      if (line.authority) {
        continue;  // Its key and its names are those of many people.
      }
      Strings words = {line.key};
      std::ranges::transform(line.names, std::back_inserter(words), Lower);
      if (std::ranges::none_of(words, [&](const std::string& word) { return known.contains(word); })) {
        continue;
      }
      known.insert(words.begin(), words.end());
      if (first == nullptr || &line < first) {
        first = &line;
      }
    }
  }
  return Lower(first == nullptr ? name : first->names.front());
}

}  // namespace assay
