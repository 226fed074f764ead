#include "tools/assay/base/redact.h"

#include <gtest/gtest.h>

namespace assay {
namespace {

using Examples = std::vector<std::pair<std::string, std::string>>;

void ExpectRedacted(const Env& env, const Examples& examples) {
  const Redactor redactor(env);
  for (const auto& [text, redacted] : examples) {
    EXPECT_EQ(redactor.All(text), redacted);
    EXPECT_EQ(redactor.All(redacted), redacted);
  }
}

TEST(Redactor, RemovesCredentialsFromUrls) {
  ExpectRedacted({}, {{"503 from https://ann:hf_abc@mirror.invalid/m", "503 from https://***@mirror.invalid/m"},
                      {"https://ghp_abc@host.invalid", "https://***@host.invalid"},
                      {"redis://:p@ss@host.invalid:6379/0", "redis://***@host.invalid:6379/0"},
                      {"s3://id:ab/cd+ef@bucket/x", "s3://***@bucket/x"},
                      {"from https://ann:hf_ab...", "from https://***..."},
                      {"https://host.invalid/m?v=2&X-Amz-Signature=abcdef12&n=1",
                       "https://host.invalid/m?v=2&X-Amz-Signature=***&n=1"},
                      {"URL=https://host.invalid/m?token=abcdef12", "URL=https://host.invalid/m?token=***"},
                      {"Authorization: Bearer abcdefghijklmnop", "Authorization: Bearer ***"},
                      {"https://host.invalid:8080/pkg@1.2", "https://host.invalid:8080/pkg@1.2"}});
}

TEST(Redactor, RemovesTheValuesOfSecretVariables) {
  const Env env = {{"HF_TOKEN", "hf_0123456789"},
                   {"PGPASSWORD", "hunter2"},
                   {"DEPLOY_KEY", "first-line\nsecond-line\n"},
                   {"DATABASE_URL", "postgres://ann:opensesame@db.invalid/x"}};
  ExpectRedacted(env, {{"401 for hf_0123456789, hunter2", "401 for ***, ***"},
                       {"bad key second-line", "bad key ***"},
                       {"password opensesame refused", "password *** refused"},
                       {"OTHER_API_KEY=abcdef12 ./run", "OTHER_API_KEY=*** ./run"},
                       {"HF_TOKEN=$HF_TOKEN ./run", "HF_TOKEN=$HF_TOKEN ./run"}});
}

TEST(Redactor, RemovesAValueThatIsLabelledASecret) {
  ExpectRedacted({}, {{R"({"api_key": "abcd1234", "n": 1})", R"({"api_key": "***", "n": 1})"},
                      {"Client(db_password='abcd1234')", "Client(db_password='***')"},
                      {"serve --hf-token abcd1234 --port 1", "serve --hf-token *** --port 1"},
                      {"serve --api-key --verbose-log", "serve --api-key --verbose-log"},
                      {"secret::is_never_printed", "secret::is_never_printed"},
                      {"eos_token='endoftext' token: 12345678", "eos_token='endoftext' token: 12345678"}});
}

TEST(Redactor, RemovesWhatFilesOfCredentialsHold) {
  const Redactor redactor({}, {"first-one\r\n", "export MODEL=llama-large\nDB_PASSWORD='second one'\nKEY=short\n",
                               "machine example.invalid login ann-example password third-one",
                               "db.invalid:5432:models:ann:fourth-one", "https://ann:fifth-one@host.invalid"});
  EXPECT_EQ(redactor.Secrets("first-one, second one, third-one, fourth-one, fifth-one"), "***, ***, ***, ***, ***");
  EXPECT_EQ(redactor.Secrets("llama-large short ann-example"), "llama-large short ann-example");
}

TEST(Redactor, RemovesWhatIsLeftOfASecretThatWasCut) {
  ExpectRedacted({{"HF_TOKEN", "hf_0123456789"}}, {{Cut("401 for hf_0123456789", 17), "401 for ***..."},
                                                   {"assert 'hf_01...56789' == ''", "assert '***...***' == ''"},
                                                   {"waiting... done", "waiting... done"}});
}

TEST(Redactor, RemovesASecretThatIsEncoded) {
  ExpectRedacted({{"DB_PASSWORD", "p@ss w/rd>>?"}}, {{"cEBzcyB3L3JkPj4/", "***"},
                                                     {"cEBzcyB3L3JkPj4_", "***"},
                                                     {"YW5uOnBAc3Mgdy9yZD4+Pw==", "YW5uOn***w=="},  // After "ann:".
                                                     {"YWxleDpwQHNzIHcvcmQ+Pj8=", "YWxleDp***8="},  // After "alex:".
                                                     {"cEBzcyB3\nL3JkPj4/\nnext", "***\nnext"},
                                                     {"7040737320772f72643e3e3f", "***"},
                                                     {"pw=p%40ss+w%2Frd%3e%3e%3f&n=1", "pw=***&n=1"},
                                                     {"p%40ss%20w/rd%3E%3E%3F", "***"},
                                                     {R"("p@ss w\/rd>>?")", R"("***")"},
                                                     {"100% of p@ss words", "100% of p@ss words"}});
}

TEST(Redactor, RemovesATokenOfAKnownFormThatNoVariableHolds) {
  ExpectRedacted({},
                 {{"401 for hf_" + std::string(34, 'x'), "401 for ***"},
                  {"ghp_" + std::string(36, '1') + ".", "***."},
                  {"hf_hub_download_with_a_very_long_name failed", "hf_hub_download_with_a_very_long_name failed"}});
}

TEST(Redactor, LeavesSettingsAlone) {
  const Env env = {{"TOKENIZERS_PARALLELISM", "false"},
                   {"TOKENIZER", "llama-bpe"},
                   {"MAX_TOKEN", "131072"},
                   {"USE_AUTH", "disabled"},
                   {"API_KEY", "1"},
                   {"GIT_AUTHOR_NAME", "Annabel"},
                   {"HF_TOKEN_PATH", "/etc/token"},
                   {"PWD", "/srv/project"}};
  const std::string text = "1 false llama-bpe 131072 disabled Annabel /etc/token /srv/project";
  EXPECT_EQ(Redactor(env).All(text), text);
}

TEST(Redactor, RemovesHomeFolders) {
  ExpectRedacted({{"HOME", "/scratch/u/ann/"}},
                 {{"no /scratch/u/ann/m.gguf in /scratch/u/ann", "no ~/m.gguf in ~"},
                  {"/scratch/u/anna/m.gguf", "/scratch/u/anna/m.gguf"},
                  {"'/home/bob/a' /Users/bob/b /root/c", "'~/a' ~/b ~/c"},
                  {"PATH=/mnt/nfs/home/bob/bin:/root", "PATH=~/bin:~"},
                  {"-I/home/bob/x file:///home/bob/y ../../home/bob/z", "-I~/x file://~/y ~/z"}});
  EXPECT_EQ(Redactor(Env{}).Secrets("/home/bob/a"), "/home/bob/a");
}

TEST(Redactor, LeavesRepositoryPathsAlone) {
  const std::string text = "src/home/page.cc ./home/a/b src/root/x.cc src/app/y.cc /rootfs https://a.invalid/home/b";
  for (const char* home : {"/app", "/root", "/", ""}) {
    EXPECT_EQ(Redactor(Env{{"HOME", home}}).All(text), text);
  }
}

TEST(Redactor, KeepsJsonValid) {
  const Redactor redactor(Env{{"A_TOKEN", "12345678"}, {"A_PASSWORD", "say \"please\""}});
  const std::string json = R"({"n":12345678, "a":["12345678","say \"please\""],"b":"x\n/home/bob/y"})";
  EXPECT_EQ(redactor.SecretsInJson(json), R"({"n":12345678, "a":["***","***"],"b":"x\n/home/bob/y"})");
  EXPECT_EQ(redactor.AllInJson(json), R"({"n":12345678, "a":["***","***"],"b":"x\n~/y"})");
}

}  // namespace
}  // namespace assay
