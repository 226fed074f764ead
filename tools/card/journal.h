// This process's journal, in the format of protocol.h.
//
// It is written as things happen, since a process may crash or call _exit. It is written through a mapping of the
// file, so counting a launch takes no system call.
#pragma once

#include <string>
#include <string_view>

#include "tools/card/protocol.h"

namespace card {

// The number of an entry. Use it under LockTables.
class JournalNumber {
 public:
  JournalNumber() = default;
  explicit JournalNumber(char* digits) : digits_(digits) {}
  std::uint64_t value() const { return value_; }
  void Set(std::uint64_t value);

 private:
  char* digits_ = nullptr;  // Null when the entry could not be written.
  std::uint64_t value_ = 0;
};

JournalNumber AddEntry(Entry kind, std::uint64_t number, std::string_view first = "", std::string_view second = "",
                       std::string_view third = "");

// The folder that the run's processes share. Empty when there is none.
const std::string& JournalFolder();

// Empty where the runner does not tell. Equal names are one object, which lasts. Call it under LockTables.
const std::string& CurrentTest();

}  // namespace card
