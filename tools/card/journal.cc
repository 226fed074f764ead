#include "tools/card/journal.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <set>

#include "tools/card/shared_state.h"

namespace card {
namespace {

constexpr std::size_t kDigits = 20;
constexpr std::size_t kMostBytes = std::size_t{1} << 31;
constexpr std::size_t kGrowthBytes = std::size_t{1} << 16;

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void WriteDigits(char* digits, std::uint64_t value) {
  for (std::size_t place = kDigits; place > 0; value /= 10) {
    digits[--place] = static_cast<char>('0' + value % 10);
  }
}

// The file grows by writes, since a store to a mapping of a full disk would end the program. It is opened each time,
// since the program may close descriptors that it does not know.
class JournalFile {
 public:
  JournalFile() {
    const int file = JournalFolder().empty() ? -1 : mkostemp(path_.data(), O_CLOEXEC);
    if (file >= 0) {
      mapping_ = mmap(nullptr, kMostBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
      close(file);
    }
  }

  // Returns where the bytes now lie, or null. The first byte comes last, since a zero there ends the journal.
  char* Append(const std::string& bytes) {
    if (used_ + bytes.size() > size_ && !Grow(bytes.size() + kGrowthBytes)) {
      return nullptr;
    }
    char* place = static_cast<char*>(mapping_) + used_;
    std::copy(bytes.begin() + 1, bytes.end(), place + 1);
    std::atomic_signal_fence(std::memory_order_release);
    *place = bytes.front();
    used_ += bytes.size();
    return place;
  }

 private:
  bool Grow(std::size_t bytes) {
    if (mapping_ == MAP_FAILED || size_ + bytes > kMostBytes) {
      return false;
    }
    const std::string zeros(bytes, '\0');
    const int file = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    const bool has_grown = pwrite(file, zeros.data(), bytes, static_cast<off_t>(size_)) == std::ssize(zeros);
    close(file);
    size_ += has_grown ? bytes : 0;
    return has_grown;
  }

  std::string path_ = JournalFolder() + "/" + kJournalPrefix + "XXXXXX";
  void* mapping_ = MAP_FAILED;
  std::size_t size_ = 0, used_ = 0;
};

struct Folder {
  const std::string path = Variable(kFolderVariable);
};

struct Tests {
  const std::string variable = Variable(kTestVariable);
  std::set<std::string, std::less<>> names = {""};
  const std::string* current = &*names.begin();
};

}  // namespace

void JournalNumber::Set(std::uint64_t value) {
  value_ = value;
  if (digits_ != nullptr) {
    WriteDigits(digits_, value);
  }
}

JournalNumber AddEntry(Entry kind, std::uint64_t number, std::string_view first, std::string_view second,
                       std::string_view third) {
  std::string bytes = std::to_string(static_cast<int>(kind)) + '\0';
  const std::size_t number_offset = bytes.size();
  bytes.append(kDigits + 1, '\0');
  WriteDigits(&bytes[number_offset], number);
  for (const std::string_view text : {first, second, third}) {
    bytes.append(text).push_back('\0');
  }
  const auto lock = LockTables();
  char* written = The<JournalFile>().Append(bytes);
  JournalNumber kept(written != nullptr ? written + number_offset : nullptr);
  kept.Set(number);
  return kept;
}

const std::string& JournalFolder() { return The<Folder>().path; }

const std::string& CurrentTest() {
  auto& tests = The<Tests>();
  const char* value = tests.variable.empty() ? nullptr : std::getenv(tests.variable.c_str());
  const std::string_view name = value != nullptr ? value : "";
  if (name != *tests.current) {
    tests.current = &*tests.names.emplace(name).first;
  }
  return *tests.current;
}

}  // namespace card
