#include "engine/tokenizer/unicode.h"

#include <gtest/gtest.h>

namespace engine {
namespace {

TEST(DecodeLeniently, KeepsTheFirstAndLastCharacterOfEachLength) {
  for (const std::string text : {"\x7F", "\u0080", "\u07FF", "\u0800", "\uFFFF", "\U00010000", "\U0010FFFF"}) {
    EXPECT_EQ(DecodeLeniently(text), text);
  }
}

TEST(DecodeLeniently, ReplacesEachByteOfACodePastTheLast) {
  EXPECT_EQ(DecodeLeniently("\xF4\x90\x80\x80"), "\uFFFD\uFFFD\uFFFD\uFFFD");
}

TEST(WhiteSpace, AsciiSpacesAlwaysCount) {
  for (const bool unicode : {false, true}) {
    EXPECT_EQ(LeadingSpace("\t\n\v\f\r \x0E", unicode), 6U);
    EXPECT_EQ(TrailingSpace("\b\t\n\v\f\r ", unicode), 6U);
  }
}

TEST(WhiteSpace, OtherSpacesCountOnRequest) {
  for (const std::string space :
       {"\u0085", "\u00A0", "\u1680", "\u2000", "\u200A", "\u2028", "\u2029", "\u202F", "\u205F", "\u3000"}) {
    EXPECT_EQ(LeadingSpace(space + "a", true), space.size()) << space;
    EXPECT_EQ(TrailingSpace("a" + space, true), space.size()) << space;
    EXPECT_EQ(LeadingSpace(space + "a", false), 0U) << space;
  }
  for (const char* neighbour : {"\u1FFF", "\u200B", "\u180E"}) {
    EXPECT_EQ(LeadingSpace(neighbour, true), 0U) << neighbour;
  }
}

}  // namespace
}  // namespace engine
