#include "tools/assay/runners/judgement.h"

namespace assay {

Strings Judgement::NamesOf(TestOutcome outcome) const {
  NameSet names;
  for (const TestResult& test : tests) {
    if (test.outcome == outcome) {
      names.insert(names.end(), test.test);
    }
  }
  return {names.begin(), names.end()};
}

Strings Judgement::NamesAndParentsOf(TestOutcome outcome) const {
  NameSet names;
  for (const TestResult& test : tests) {
    if (test.outcome == outcome) {
      names.insert({test.test, test.parent});
    }
  }
  names.erase("");
  return {names.begin(), names.end()};
}

std::string FullName(const TestResult& test) {
  return test.parent.empty() ? test.test : test.parent + " > " + test.test;
}

}  // namespace assay
