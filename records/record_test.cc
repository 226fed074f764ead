#include "records/record.h"

#include <gmock/gmock.h>

#include <cmath>

#include "records/verdict.h"

namespace records {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Sample {
  static constexpr KindName kKind{"sample", 2, "For tests."};
  std::string name;
  std::int64_t bytes = 0;
  Verdict verdict = Verdict::kNotMeasured;
  std::vector<double> samples_ms;
  bool lease = true;
  FieldList Fields() {
    return {{"name", &name, ""},
            {"bytes", &bytes, ""},
            {"verdict", &verdict, ""},
            {"samples_ms", &samples_ms, ""},
            {"lease", &lease, "", kOptional}};
  }
};

auto RefusedWith(const char* text) { return ThrowsMessage<Refused>(HasSubstr(text)); }

TEST(Record, IsOneFlatLineThatReadsBack) {
  const std::string line = Write(Sample{"a\nb", 1LL << 40, Verdict::kFail, {0.5, NAN}, false});
  EXPECT_EQ(line, R"({"kind":"sample","version":2,"name":"a\nb","bytes":1099511627776,"verdict":"fail",)"
                  R"("samples_ms":[0.5,null],"lease":false})");
  const auto back = Read<Sample>(line);
  EXPECT_EQ(Write(back), line);
  EXPECT_TRUE(std::isnan(back.samples_ms[1]));
}

TEST(Record, ReadsAnOlderVersionAndIgnoresUnknownFields) {
  const auto sample =
      Read<Sample>(R"({"kind":"sample","version":1,"name":"n","bytes":3,"verdict":"pass","samples_ms":[],"x":1})");
  EXPECT_EQ(sample.bytes, 3);
  EXPECT_TRUE(sample.lease);
}

TEST(Record, RefusesByName) {
  const auto read = [](const std::string& rest) {
    return [rest] { Read<Sample>(R"({"kind":"sample","version":)" + rest + "}"); };
  };
  EXPECT_THAT(read("3"), RefusedWith("sample version 3 is newer"));
  EXPECT_THAT(read("1.5"), RefusedWith("integer `version`"));
  EXPECT_THAT(read("2"), RefusedWith("has no `name`"));
  EXPECT_THAT(read(R"(2,"name":"n","bytes":"3")"), RefusedWith("`bytes`"));
  EXPECT_THAT(read(R"(2,"name":"n","bytes":18446744073709551615)"), RefusedWith("`bytes`"));
  EXPECT_THAT(read(R"(2,"name":"n","bytes":3,"verdict":"green")"), RefusedWith("`verdict`"));
  EXPECT_THAT(read("2,\"x\":" + std::string(100000, '[')), RefusedWith("flat"));
}

TEST(Record, BytesThatAreNotUtf8AreReplaced) { EXPECT_EQ(Read<Sample>(Write(Sample{"a\xff"})).name, "a\xef\xbf\xbd"); }

TEST(Verdict, FailureOutranksNotMeasured) {
  EXPECT_EQ(ExitCode(Worst(Verdict::kNotMeasured, Verdict::kFail)), 1);
  EXPECT_EQ(ExitCode(Worst(Verdict::kNotMeasured, Verdict::kPass)), 3);
  EXPECT_EQ(ExitCode(Worst(Verdict::kPass, Verdict::kNotMeasured)), 3);
  EXPECT_EQ(ExitCode(Worst(Verdict::kPass, Verdict::kPass)), 0);
}

}  // namespace
}  // namespace records
