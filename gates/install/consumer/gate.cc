#include "gates/support/gate.h"

#include <gtest/gtest.h>

#include "decode_speed.h"

const gates::Emits<DecodeSpeed> kEmits;

TEST(Decode, KnowsItsOwnProject) {
  EXPECT_TRUE(exists(gates::SourceFolder() / "decode_speed.h"));
  records::Hand(DecodeSpeed{142.5});
}

TEST(Decode, Skips) { GTEST_SKIP() << "no card"; }
