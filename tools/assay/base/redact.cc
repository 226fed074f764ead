#include "tools/assay/base/redact.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "tools/assay/base/regex.h"

namespace assay {
namespace {

constexpr std::string_view kHidden = "***";
constexpr std::string_view kEllipsis = "...";
constexpr std::size_t kShortestSecret = 6;  // A shorter value would be found in ordinary text.
constexpr std::size_t kShortestPiece = 4;   // Of a secret that was cut.

// The text with each match of the pattern replaced by what `replacement` returns, which may read the pattern's groups.
std::string ReplaceMatches(std::string_view text, Regex& pattern, const std::function<std::string()>& replacement) {
  std::string out;
  std::size_t done = 0;
  while (done < text.size() && pattern.Search(text, done)) {
    const std::size_t start = pattern.End() - pattern.Group(0).size();
    out.append(text.substr(done, start - done));
    done = pattern.End();
    out.append(replacement());
  }
  return out.append(text.substr(done));
}

// HF_TOKEN, PGPASSWORD and AWS_SECRET_ACCESS_KEY are. TOKENIZERS_PARALLELISM and HF_TOKEN_PATH are not.
bool IsSecretName(std::string_view name) {
  thread_local Regex secret(
      R"((?i)SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(?:TOKEN|(?:API|ACCESS|PRIVATE)KEY)(?![a-z])|)"
      R"((?<![a-z])(?:KEYS?|PASS|PAT|AUTH|AUTHORIZATION|BEARER|COOKIE|DSN|JWT|WEBHOOK|SIG|SIGNATURE)(?![a-z])|[_-]PWD$)");
  thread_local Regex place(R"((?i)_(?:FILE|PATH|DIR|SOCK)$|^GIT_CONFIG_KEY_)");
  return secret.Search(name) && !place.Search(name);
}

// Switches and small numbers are settings, whatever the variable is called.
bool CouldBeSecret(std::string_view value) {
  thread_local Regex setting(R"((?i)^(?:enabled?|disabled?|default|always|required|optional|[\d.]{1,7}|\*+)$)");
  return value.size() >= kShortestSecret && !setting.Search(value);
}

// What a variable holds that must not be shown. Output is read by lines, so each line of a value counts.
Strings SecretsOf(const std::string& name, const std::string& value) {
  Strings secrets;
  if (IsSecretName(name)) {
    for (const std::string_view line : Split(value, '\n')) {
      secrets.emplace_back(Trim(line));
    }
  }
  thread_local Regex password(R"(://[^\s/:@]*:([^\s/]+)@)");
  if (password.Search(value)) {
    secrets.emplace_back(password.Group(1));
  }
  std::erase_if(secrets, [](const std::string& secret) { return !CouldBeSecret(secret); });
  return secrets;
}

// A line has names with their values, a URL, or one word. In .pgpass, the password is the word's last field.
Strings SecretsInFile(std::string_view text) {
  constexpr std::size_t kShortestInAFile = 8;  // A project's sample files have values such as "secret".
  thread_local Regex pair(R"re(([\w.-]++)["']?(?:\s*[=:]\s*|\s+)(?=(?|"([^"]+)"|'([^']+)'|([^\s,]+))))re");
  thread_local Regex word(R"(^(?:(?:[^\s:]*:){4}(\S+)|([\w+/][\w+/.~-]*=*))$)");
  Strings secrets;
  for (std::string_view line : Split(text, '\n')) {
    line = Trim(line);
    std::ranges::copy(SecretsOf("", std::string(line)), std::back_inserter(secrets));
    if (word.Search(line)) {
      secrets.push_back(fmt::format("{}{}", word.Group(1), word.Group(2)));
    }
    for (std::size_t at = 0; pair.Search(line, at); at = pair.End()) {
      if (IsSecretName(pair.Group(1))) {
        secrets.emplace_back(pair.Group(2));
      }
    }
  }
  std::erase_if(secrets, [](const std::string& one) { return one.size() < kShortestInAFile || !CouldBeSecret(one); });
  return secrets;
}

// The characters of base64 that the secret alone decides, when it starts this many bytes into a group of three.
std::string InBase64(std::string_view secret, std::size_t offset, std::string_view last_two) {
  const std::string alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789" + std::string(last_two);
  const auto byte = [&](std::size_t at) { return at < secret.size() ? static_cast<unsigned char>(secret[at]) : 0U; };
  std::string encoded;
  for (std::size_t bit = offset * 4 % 6; bit + 6 <= secret.size() * 8; bit += 6) {
    const unsigned pair = (byte(bit / 8) << 8U) | byte(bit / 8 + 1);
    encoded += alphabet[(pair >> (10 - bit % 8)) & 63U];
  }
  return encoded;
}

NameSet FormsOf(const std::string& secret) {
  NameSet forms = {secret};
  for (const std::size_t offset : {0, 1, 2}) {
    forms.insert({InBase64(secret, offset, "+/"), InBase64(secret, offset, "-_")});
  }
  std::string lower, upper;
  for (const unsigned char c : secret) {
    lower += fmt::format("{:02x}", c);
    upper += fmt::format("{:02X}", c);
  }
  forms.insert({lower, upper});
  return forms;
}

// Moves the text past one character of a secret, as it is or as a URL or a quoted string spells it.
bool ConsumeSpelling(std::string_view& text, char c) {
  const auto code = static_cast<unsigned char>(c);
  if (text.starts_with('%') &&
      (Consume(text, fmt::format("%{:02X}", code)) || Consume(text, fmt::format("%{:02x}", code)))) {
    return true;
  }
  const std::array<char, 2> escaped = {'\\', c};
  return Consume(text, {escaped.data(), escaped.size()}) || Consume(text, {&c, 1}) || (c == ' ' && Consume(text, "+"));
}

// Moves the text past the secret, if it starts with it. Encoders break long lines.
bool ConsumeSecret(std::string_view& text, std::string_view secret) {
  std::string_view rest = text;
  for (const char c : secret) {
    if (rest.size() < text.size()) {
      Consume(rest, "\n");
    }
    if (!ConsumeSpelling(rest, c)) {
      return false;
    }
  }
  text = rest;
  return true;
}

std::string WithoutSpellings(std::string_view text, std::string_view secret) {
  const std::string starts = {secret.front(), '%'};
  std::string out;
  for (std::size_t at = text.find_first_of(starts); at != std::string_view::npos; at = text.find_first_of(starts)) {
    out.append(text.substr(0, at));
    text.remove_prefix(at);
    if (ConsumeSecret(text, secret)) {
      out.append(kHidden);
    } else {
      out += text.front();
      text.remove_prefix(1);
    }
  }
  return out.append(text);
}

// How many bytes at the end of the text are the start of the secret.
std::size_t StartLeftIn(std::string_view text, std::string_view secret) {
  for (std::size_t size = std::min(text.size(), secret.size()); size >= kShortestPiece; --size) {
    if (text.ends_with(secret.substr(0, size))) {
      return size;
    }
  }
  return 0;
}

// How many bytes at the start of the text are the end of the secret.
std::size_t EndLeftIn(std::string_view text, std::string_view secret) {
  for (std::size_t size = std::min(text.size(), secret.size()); size >= kShortestPiece; --size) {
    if (text.starts_with(secret.substr(secret.size() - size))) {
      return size;
    }
  }
  return 0;
}

// assay cuts long lines at the end, and test runners cut long values in the middle.
std::string WithoutPieces(std::string_view text, std::string_view secret) {
  std::string out;
  for (std::size_t at = text.find(kEllipsis); at != std::string_view::npos; at = text.find(kEllipsis)) {
    const std::size_t before = StartLeftIn(text.substr(0, at), secret);
    out.append(text.substr(0, at - before)).append(before > 0 ? kHidden : "").append(kEllipsis);
    text.remove_prefix(at + kEllipsis.size());
    const std::size_t after = EndLeftIn(text, secret);
    out.append(after > 0 ? kHidden : "");
    text.remove_prefix(after);
  }
  return out.append(text);
}

std::string WithoutCredentials(std::string_view text) {
  thread_local Regex credentials(
      R"(://\K[^\s/"'<>]+(?=@)|)"                                 // user:password@ or token@
      R"(://\K[^\s/:@"'<>]*:(?!\d+[/?])[^\s@"'<>]{1,200}(?=@)|)"  // A password that holds a slash.
      R"(://\K[^\s/@"'<>]+(?=\.\.\.(?!\.))|)"                     // Cut before the @ could follow.
      R"(\b(?:hf_[A-Za-z]{30,}|gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,})|)"  // Known by their
                                                                                                  // form.
      R"(\b(?:sk-[\w-]{40,}|nvapi-[\w-]{40,}|xox[abp]-[\w-]{20,}|A[KS]IA[A-Z\d]{16}\b|eyJ[\w-]+\.eyJ[\w.-]+)|)"
      R"(\b(?:Bearer|[Aa]uthorization: (?:Basic|[Tt]oken)) \K[\w.~+/=-]{12,}|)"
      // Behind a label in a flag, JSON or YAML. A plain "token" is left alone, since models have those.
      R"((?:--[\w-]*(?&label) |(?&label)["']?(?:=|: ?(?!:)))["']?\K[^\s"'$<>,&)\]}*-][^\s"'<>,&)\]}]{7,})"
      R"((?(DEFINE)(?<label>(?i:passw(?:or)?d|secret|(?:api|access|secret)[_-]?key|(?:access|auth|api|hf)[_-]token))))");
  return ReplaceMatches(text, credentials, [] { return std::string(kHidden); });
}

// NAME=VALUE in a URL's query, and in capitals as a shell or a dump of the environment has it.
std::string WithoutAssignments(std::string_view text) {
  thread_local Regex assignment(R"((?|(?<=[?&])([\w-]+)|\b([A-Z][A-Z0-9_]*))=["']?\K[^\s&?"'$<>]+)");
  return ReplaceMatches(text, assignment, [] {
    const bool secret = IsSecretName(assignment.Group(1)) && CouldBeSecret(assignment.Group(0));
    return std::string(secret ? kHidden : assignment.Group(0));
  });
}

bool ContinuesName(char c) { return IsWordCharacter(c) || c == '-'; }

// A home of one level, such as /app, is also the end of relative paths that have nothing to do with it.
std::string WithoutHome(std::string_view text, const std::string& home) {
  const bool one_level = home.rfind('/') == 0;
  std::string out;
  std::size_t done = 0;
  for (std::size_t at = text.find(home); at != std::string_view::npos; at = text.find(home, done)) {
    const std::size_t end = at + home.size();
    const bool starts =
        !one_level || at == 0 || !(ContinuesName(text[at - 1]) || Contains(".~", text.substr(at - 1, 1)));
    const bool ends = end == text.size() || !ContinuesName(text[end]);
    out.append(text.substr(done, at - done)).append(starts && ends ? "~" : home);
    done = end;
  }
  return out.append(text.substr(done));
}

// Only in paths that leave the repository: src/home/page.cc and src/root/ stay.
std::string WithoutUsualHomes(std::string_view text) {
  thread_local Regex home(
      R"((?:(?<![\w./~}*-])(?:-\w+|file://)?\K(?:\.\.+(?:/\.\.)*)?)(?=/))"
      R"((?:(?:/[\w.@+-]+){0,12}?/(?:homes?\d*|Users)/[^\s/"'`:;,=()<>\[\]\\]+|/root(?![\w-]|\.\w)))");
  return ReplaceMatches(text, home, [] { return std::string("~"); });
}

std::string InStrings(std::string_view json, const std::function<std::string(const std::string&)>& redact) {
  thread_local Regex literal(R"("(?:[^"\\]++|\\.)*+")");
  return ReplaceMatches(json, literal, [&] {
    const std::string quoted(literal.Group(0));
    const auto parsed = nlohmann::json::parse(quoted, nullptr, /*allow_exceptions=*/false);
    const std::string text = parsed.is_string() ? parsed.get<std::string>() : quoted;
    const std::string redacted = redact(text);
    return redacted == text ? quoted
                            : nlohmann::json(redacted).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  });
}

}  // namespace

Redactor::Redactor(const Env& env, const Strings& credentials) {
  Strings secrets;
  for (const auto& [name, value] : env) {
    std::ranges::copy(SecretsOf(name, value), std::back_inserter(secrets));
  }
  for (const std::string& text : credentials) {
    std::ranges::copy(SecretsInFile(text), std::back_inserter(secrets));
  }
  for (const std::string& secret : secrets) {
    std::ranges::copy(FormsOf(secret), std::back_inserter(values_));
  }
  std::ranges::stable_sort(values_, std::greater(), &std::string::size);

  const fs::path home = Lookup(env, "HOME");
  std::error_code unresolved;
  for (const fs::path& path : {home, fs::canonical(home, unresolved)}) {
    const std::string_view below_root = Trim(path.native(), "/");
    if (path.is_absolute() && !below_root.empty()) {
      homes_.push_back(fmt::format("/{}", below_root));
    }
  }
  std::ranges::stable_sort(homes_, std::greater(), &std::string::size);
}

std::string Redactor::Secrets(std::string_view text) const {
  std::string out(text);
  for (const std::string& value : values_) {
    out = WithoutPieces(WithoutSpellings(ReplaceAll(std::move(out), value, kHidden), value), value);
  }
  return WithoutAssignments(WithoutCredentials(out));
}

std::string Redactor::All(std::string_view text) const {
  std::string out = Secrets(text);
  for (const std::string& home : homes_) {
    out = WithoutHome(out, home);
  }
  // What goes wrong with `--on` is told with the names of hosts and accounts, ours and ssh's.
  thread_local Regex about_a_host(R"(\bon host [^\n]*?: [^\n]*)");
  return ReplaceMatches(WithoutUsualHomes(out), about_a_host,
                        [] { return fmt::format("on another host: {}", kHidden); });
}

std::string Redactor::SecretsInJson(std::string_view json) const {
  return InStrings(json, [this](const std::string& text) { return Secrets(text); });
}

std::string Redactor::AllInJson(std::string_view json) const {
  return InStrings(json, [this](const std::string& text) { return All(text); });
}

}  // namespace assay
