#include "engine/text.h"

#include "engine/checked.h"
#include "fixtures/refusal.h"

namespace engine {
namespace {

TEST(ParseSize, TakesASizeAsPeopleTypeIt) {
  for (const char* text :
       {"24GiB", "24G", "24 gb", "24g", " 24 GB\r\n", "24.0gib", "24576M", "25769803776", "25769803776 B"}) {
    EXPECT_EQ(ParseSize(text), 24 * kGiB) << text;
  }
  EXPECT_EQ(ParseSize("1.5T"), 1536 * kGiB);
  EXPECT_EQ(ParseSize(".5k"), 512U);
  EXPECT_EQ(ParseSize("0"), 0U);
}

TEST(ParseSize, RefusesTheRest) {
  for (const char* text : {"", "G", "-1G", "24X", "1,5G", "24 GiB free", "1e3", "nan", "24ib", "0x10", "2 4G"}) {
    EXPECT_REFUSED(kMalformed, "is not a size", ParseSize(text)) << text;
  }
  EXPECT_REFUSED(kOverLimit, "8192 TiB", ParseSize("99999999999999999999G"));
}

TEST(FormatSize, ChangesItsUnitAtEachPower) {
  EXPECT_EQ(FormatSize(kKiB - 1), "1023 B");
  EXPECT_EQ(FormatSize(kKiB), "1.00 KiB");
  EXPECT_EQ(FormatSize(kMiB), "1.00 MiB");
  EXPECT_EQ(FormatSize(3 * kMiB / 2), "1.50 MiB");
  EXPECT_EQ(FormatSize(kGiB), "1.00 GiB");
}

TEST(ParseIds, TakesAListAsPeopleSaveIt) {
  for (const char* text :
       {"1 20 300", "1\r\n20\r\n300\r\n", "\uFEFF1,20,300\n\n", "[1, 20, 300]", "[[  1\t 20 300]]"}) {
    EXPECT_EQ(ParseIds(text), (std::vector<std::int32_t>{1, 20, 300})) << text;
  }
}

TEST(ParseIds, NamesTheLineAndTheWord) {
  EXPECT_REFUSED(kMalformed, "line 2: token id \"2.5\"", ParseIds("1\n2.5"));
  EXPECT_REFUSED(kOutOfRange, "\"4294967297\" is out of range", ParseIds("4294967297"));
  EXPECT_REFUSED(kUnsupported, "UTF-16",
                 ParseIds(std::string("\xFF\xFE"
                                      "1\0",
                                      4)));
}

TEST(Parsers, ReadNothingPastTheirText) {
  constexpr std::string_view kDigits = "12345";
  EXPECT_EQ(ParseSize(kDigits.substr(2, 2)), 34U);
  EXPECT_EQ(ParseIds(kDigits.substr(2, 2)), std::vector<std::int32_t>{34});
}

TEST(Printable, SpellsOutControlCharactersAndKeepsTheRest) {
  EXPECT_EQ(Printable("\x1B[2J\x1F ~\x7F\u00E9"), "\\x1B[2J\\x1F ~\\x7F\u00E9");
}

}  // namespace
}  // namespace engine
