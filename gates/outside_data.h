// The base of tests that read other people's files, which are never part of the repository.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "gates/support/gate.h"

namespace gates {

class OutsideData : public testing::Test {
 protected:
  void SetUp() override {
    if (DataFolder().empty()) GTEST_SKIP() << "ASSAY_DATA names no folder of test data";
  }
  static std::string Data(const std::string& name) { return DataFolder() / name; }
};

}  // namespace gates
