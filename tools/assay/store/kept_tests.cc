#include "tools/assay/store/kept_tests.h"

#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>

#include <bit>
#include <charconv>
#include <ranges>

#include "tools/assay/base/hash.h"

namespace assay {
namespace {

constexpr std::size_t kKeptRuns = 200;
constexpr std::int64_t kKeptBytes = 128 * kMiB;
constexpr const char* kPassed = "passed";
constexpr const char* kOther = "other";
constexpr std::string_view kExtension = ".jsonl.gz";

using GzFile = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

// An imported result may have any text as its key.
std::string NameOfKey(const std::string& key) { return "." + Sha256(key).substr(0, 16) + "."; }

std::uint64_t HashOfOutcomes(const TestRecords& tests) {
  constexpr std::uint64_t kPrime = 0x100000001b3;
  std::uint64_t hash = 1;
  tests.ForEach([&](const records::TestResult& test) {
    hash = (std::rotl(hash, 23) ^ HashOfName(test)) * kPrime + static_cast<std::uint64_t>(test.outcome);
  });
  return hash;
}

void MakeRoom(const fs::path& folder) {
  const Strings names = ListFolder(folder);
  std::size_t runs = 0;
  std::int64_t bytes = 0;
  for (const std::string& name : std::views::reverse(names)) {
    bytes += Stat(folder / name).value_or(FileStat()).size;
    if (++runs >= kKeptRuns || bytes > kKeptBytes) {
      std::error_code ignored;
      fs::remove(folder / name, ignored);
    }
  }
}

void WriteCompressed(const fs::path& path, const TestRecords& tests) {
  fs::create_directories(path.parent_path());
  const fs::path draft = fmt::format("{}.{}.tmp", path.native(), syscall(SYS_gettid));
  GzFile file(gzopen(draft.c_str(), "wb1e"), gzclose);
  bool written = file != nullptr;
  tests.ForEachPiece([&](const std::string& piece) {
    written = written && gzfwrite(piece.data(), piece.size(), 1, file.get()) == 1 && gzputc(file.get(), '\n') != -1;
  });
  if (!written || gzclose(file.release()) != Z_OK) {
    const int cause = errno;
    unlink(draft.c_str());
    errno = cause;
    ThrowErrno("write", path);
  }
  fs::rename(draft, path);
}

std::optional<TestRecords> ReadCompressed(const fs::path& path) {
  TestRecords tests;
  std::string rest;
  const bool whole = ReadPiecesAt({path}, [&](std::string_view bytes) {
    rest += bytes;
    if (const std::size_t end = rest.rfind('\n'); end != std::string::npos) {
      tests.AddPiece(rest.substr(0, end));
      rest.erase(0, end + 1);
    }
  });
  return whole && rest.empty() ? std::optional(std::move(tests)) : std::nullopt;
}

template <class Number>
Number NumberIn(std::string_view text) {
  Number number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace

// zlib reads a file that is not compressed as it is.
bool ReadPiecesAt(const TestsPlace& place, const std::function<void(std::string_view)>& sink) {
  GzFile file(gzopen(place.file.c_str(), "rbe"), gzclose);
  if (file == nullptr) {
    return false;
  }
  const bool can_seek = gzdirect(file.get()) == 1;
  if (can_seek && gzseek(file.get(), place.begin, SEEK_SET) < 0) {
    return false;
  }
  std::string buffer(std::min<std::int64_t>(place.end - place.begin, TestRecords::kPieceBytes), '\0');
  for (std::int64_t left = place.end - place.begin; left > 0;) {
    const int size = gzread(file.get(), buffer.data(), static_cast<unsigned>(std::min(left, std::ssize(buffer))));
    if (size <= 0) {
      return size == 0 && gzclose(file.release()) == Z_OK;
    }
    sink({buffer.data(), static_cast<std::size_t>(size)});
    left -= size;
  }
  return true;
}

void KeptTests::Add(const records::GateResult& result, const TestRecords& tests) const {
  const bool passed = result.verdict == Verdict::kPass;
  const fs::path folder = folder_ / (passed ? kPassed : kOther);
  const bool must_say_none = passed && tests.empty() && Stat(folder);  // Or OfPass would take them for removed.
  if (tests.empty() && !must_say_none) {
    return;
  }
  MakeRoom(folder);
  const std::string name =
      fmt::format("{:017}{}{}{}", result.finished_us, NameOfKey(result.key), HashOfOutcomes(tests), kExtension);
  WriteCompressed(folder / name, tests);
}

std::optional<TestRecords> KeptTests::OfPass(const std::string& key) const {
  const Strings names = ListFolder(folder_ / kPassed);
  if (names.empty()) {
    return TestRecords();
  }
  const std::string wanted = NameOfKey(key);
  for (const std::string& name : std::views::reverse(names)) {
    if (Contains(name, wanted) && name.ends_with(kExtension)) {
      return ReadCompressed(folder_ / kPassed / name);
    }
  }
  return std::nullopt;
}

std::map<std::int64_t, TestsPlace> KeptTests::Places() const {
  std::map<std::int64_t, TestsPlace> places;
  for (const char* room : {kPassed, kOther}) {
    for (const std::string& name : ListFolder(folder_ / room)) {
      const std::vector<std::string_view> parts = Split(name, '.');
      if (name.ends_with(kExtension) && parts.size() > 2) {
        places[NumberIn<std::int64_t>(parts[0])] = {.file = folder_ / room / name,
                                                    .outcomes = NumberIn<std::uint64_t>(parts[2])};
      }
    }
  }
  return places;
}

}  // namespace assay
