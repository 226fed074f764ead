// Every binary answers --records-schema with the committed schemas, and an outside validator agrees with our records.
#include <nlohmann/json.hpp>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include <set>

#include "gates/harness/support.h"
#include "tools/assay/base/redact.h"

namespace assay::test {
namespace {

using nlohmann::json;

const fs::path kSchemas = gates::SourceFolder() / "records/schemas";

json Committed(const std::string& kind) { return json::parse(ReadFile(kSchemas / (kind + ".json"))); }

bool Validates(const json& record) {
  const json document = Committed(record.at("kind"));
  valijson::Schema schema;
  valijson::SchemaParser(valijson::SchemaParser::kDraft7)
      .populateSchema(valijson::adapters::NlohmannJsonAdapter(document), schema);
  return valijson::Validator().validate(schema, valijson::adapters::NlohmannJsonAdapter(record), nullptr);
}

using RecordSchemas = InProject;

TEST_F(RecordSchemas, EveryBinaryAnswersWithTheCommittedSchemas) {
  std::set<std::string> answered;
  for (const std::string& binary : ListFolder(gates::BinaryFolder())) {
    const Captured answer =
        Capture({.argv = {gates::BinaryFolder() / binary, "--records-schema"}, .env = env, .timeout_s = 20});
    ASSERT_TRUE(answer.code == 0 && answer.out.starts_with('{')) << binary << " does not answer --records-schema";
    for (const std::string_view line : Split(answer.out, '\n')) {
      const json schema = json::parse(line);
      const std::string kind = schema.at("properties").at("kind").at("const");
      EXPECT_EQ(schema, Committed(kind)) << binary << ": " << kind << " differs; ci/write-schemas writes it again";
      answered.insert(kind + ".json");
    }
  }
  EXPECT_EQ(Strings(answered.begin(), answered.end()), ListFolder(kSchemas));
}

TEST_F(RecordSchemas, RealRecordsValidateAndBrokenOnesDoNot) {
  Gate(Plain("grep -q 1 tests/v; echo ok"));
  Write("tests/v", "1\n");
  WriteMutant(*this, "m", "echo 2 >tests/v");
  Commit();
  const std::string out =
      Run("for c in list run mutate 'mutate --check' 'prove --base HEAD' 'verify /dev/null' 'labels /dev/null --base "
          "HEAD'; do\n"
          "assay $c --json; done; git rm -rq mutants; git commit -qm gone; assay audit --json --base HEAD~")
          .out;
  Write("all.jsonl", "\xEF\xBB\xBF" + ReplaceAll(out, "\n", "\r\n"));
  EXPECT_THAT(Run("assay records validate all.jsonl"), Exits(0, "8 records"));
  for (const std::string_view line : Split(out, '\n')) {
    json record = json::parse(line);
    record["added_later"] = 1;
    EXPECT_TRUE(Validates(record)) << line;
    for (const std::string& field : Committed(record.at("kind")).at("required").get<Strings>()) {
      if (field == "kind") continue;
      json broken = record;
      broken[field] = broken[field].is_string() ? json(1) : json("text");
      Write("one.jsonl", record.dump() + "\n" + broken.dump());
      EXPECT_FALSE(Validates(broken)) << field;
      EXPECT_THAT(Run("assay records validate one.jsonl"), Exits(2, "one.jsonl:2: ")) << field;
    }
  }
  EXPECT_THAT(Run("assay records validate /dev/null"), Exits(3, "no record"));
}

// assay-report has the same rules in Python, and its tests read the same file.
TEST(Redaction, AssayAgreesWithTheReportOnTheSharedExamples) {
  const json groups = json::parse(ReadFile(gates::SourceFolder() / "fixtures/redaction.json"));
  ASSERT_FALSE(groups.empty());
  for (const json& group : groups) {
    const Redactor redactor(group.at("env").get<Env>());
    for (const json& example : group.at("examples")) {
      EXPECT_EQ(redactor.All(example.at(0).get<std::string>()), example.at(1).get<std::string>());
    }
  }
}

}  // namespace
}  // namespace assay::test
