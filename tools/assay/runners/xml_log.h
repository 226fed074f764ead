// Reads the runners `catch2` and `doctest`. Their programs are asked to write XML to the log, since only that names
// each test as it starts, with its result and its time. A program that could not be asked is judged by its console
// output, which counts the tests that pass, or by the JUnit report that its command asks for.
#pragma once

#include "tools/assay/runners/doctest_filter.h"
#include "tools/assay/runners/runner.h"
#include "tools/assay/runners/xml_case.h"

namespace assay {

class XmlLogReader : public RunReader {
 public:
  XmlLogReader(const Rules& rules, std::string_view framework);
  void Line(std::string_view line) override;
  void Report(const fs::path& path) override;
  void Finish() override;
  bool HasFailed() const override;

 private:
  // What all the runs of one program showed.
  struct Program {
    Findings findings;
    NameSet ran;                                 // Each as its place and name, since doctest's names may repeat.
    std::map<std::string, DoctestCase> not_run;  // Likewise.
  };

  void Tag(const XmlTag& tag);
  void StartRun(const XmlTag& root);
  void StartTest(const XmlTag& tag);
  void EndTest();
  void Totals(const XmlTag& tag);
  void AbandonRun();
  void SkipTestsNotRun(const std::string& name, Program& program) const;
  void TakeConsole();

  std::string_view framework_;
  XmlTags tags_;
  std::map<std::string, Program> programs_;
  Program* running_ = nullptr;
  std::string suite_;
  std::unique_ptr<XmlCase> test_;
  std::int64_t results_ = 0, not_run_ = 0;  // Of this run.
};

}  // namespace assay
