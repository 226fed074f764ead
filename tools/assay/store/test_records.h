// The test_result records of one run, as the text in which they are printed, stored and merged. Copies share that text.
//
// A run may have millions, and the JSON library takes microseconds for each. So a record whose texts need no escapes is
// written and read here directly, and only the others go through the library.
#pragma once

#include <memory>

#include "records/test_kinds.h"
#include "tools/assay/base/text.h"

namespace assay {

using TestVisitor = std::function<void(const records::TestResult&)>;

class TestRecords {
 public:
  static constexpr std::size_t kPieceBytes = 1 << 18;

  TestRecords() = default;
  TestRecords(const std::string& gate, const std::vector<records::TestResult>& tests);

  // A piece is some whole records, with a newline between them and none at its end.
  void AddPiece(std::string piece);
  void Add(const TestRecords& more);

  bool empty() const { return pieces_.empty(); }
  void ForEachPiece(const std::function<void(const std::string&)>& visit) const;
  void ForEach(const TestVisitor& visit) const;

 private:
  std::vector<std::shared_ptr<const std::string>> pieces_;
};

// False, and `test` is unspecified, unless the line is a test_result as assay lays it out and holds no escape.
bool ReadPlainTest(std::string_view line, records::TestResult& test);

// Tells the tests of a gate apart.
std::uint64_t HashOfName(const records::TestResult& test);

}  // namespace assay
