#include "tools/assay/sandbox/run_secrets.h"

#include <algorithm>
#include <fstream>

#include "tools/assay/base/regex.h"

namespace assay {
namespace {

constexpr std::int64_t kMostCredentialBytes = 16 << 10;
constexpr std::size_t kMostCredentialFiles = 20;
constexpr std::int64_t kEndBytes = 32 << 10;  // Twice what assay-report reads.

bool IsNamedLikeCredentials(std::string_view path) {
  thread_local Regex name(
      R"(^/run/secrets/|/\.docker/config\.json$|/gh/hosts\.yml$|/(?:\.env(?:\.\w+)?|[^/]*\.(?:env|key|token|secret)|)"
      R"(\.(?:netrc|pgpass|git-credentials|pypirc|npmrc)|id_(?:rsa|ecdsa|ed25519)|kaggle\.json|stored_tokens|)"
      R"((?:[\w.-]*[._-])?(?:token|credentials|secrets?|password|api_?key)(?:\.(?:json|toml|ya?ml|ini))?)$)");
  return name.Search(path);
}

}  // namespace

Redactor RedactorOfRun(const Env& env, const Observation* observed) {
  if (observed == nullptr) {
    return Redactor(env);
  }
  Strings credentials;
  for (const SeenFile& file : observed->files) {
    const bool is_small_and_read =
        (file.uses & Use::kRead) != 0 && file.before.regular() && file.before.size <= kMostCredentialBytes;
    if (is_small_and_read && credentials.size() < kMostCredentialFiles && IsNamedLikeCredentials(file.path)) {
      credentials.push_back(ReadStart(file.path, kMostCredentialBytes));
    }
  }
  return Redactor(env, credentials);
}

void RedactEndOfLog(const Redactor& redactor, const fs::path& log) {
  const std::int64_t start = std::max<std::int64_t>(0, Stat(log).value_or(FileStat()).size - kEndBytes);
  std::ifstream file(log, std::ios::binary);
  std::string end(kEndBytes, '\0');
  end.resize(static_cast<std::size_t>(file.seekg(start).read(end.data(), kEndBytes).gcount()));
  if (const std::string redacted = redactor.Secrets(end); redacted != end) {
    fs::resize_file(log, static_cast<std::uintmax_t>(start));
    Append(log, redacted);
  }
}

void RemoveSecrets(const Redactor& redactor, RunResult& result, CardJournal& journal) {
  Judgement& judgement = result.judgement;
  judgement.reason = redactor.Secrets(judgement.reason);
  for (TestResult& test : judgement.tests) {
    for (std::string* text : {&test.test, &test.parent, &test.reason}) {
      *text = redactor.Secrets(*text);
    }
  }
  for (std::string& record : result.handed) {
    record = redactor.SecretsInJson(record);
  }
  for (auto& [kernel, launches] : journal.launches) {
    for (const std::string& test : std::exchange(launches.tests, {})) {
      launches.tests.insert(redactor.Secrets(test));
    }
  }
  RedactEndOfLog(redactor, result.log);
}

}  // namespace assay
