#include "tools/assay/cli/result_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "records/nightly_kinds.h"
#include "records/unfinished_run.h"
#include "tools/assay/base/command.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/nightly/junit.h"

namespace assay {

// The patterns are searched for in the start of a file.
struct ResultFormat {
  const char* flag;
  const char* own_writing;
  const char* no_pass;
  std::string (*unfinished)(const std::string& command);
};

namespace {

constexpr std::size_t kStartBytes = 4096;

std::string WhyUnfinished(const std::string& command) {
  return fmt::format("assay {} did not finish: it was killed, interrupted or refused, or it still runs", command);
}

std::string UnfinishedRecords(const std::string& command) {
  const records::UnfinishedRun run{
      .reason = WhyUnfinished(command), .command = command, .started_us = NowMicroseconds()};
  return records::Write(run) + "\n";
}

// A merge may find its own file among the shards, and knows it by the merged_run.
std::string UnfinishedMerge(const std::string& command) {
  const std::int64_t now_us = NowMicroseconds();
  const records::MergedRun run{.reason = WhyUnfinished(command), .started_us = now_us, .finished_us = now_us};
  return records::Write(run) + "\n";
}

std::string UnfinishedJunit(const std::string& command) {
  return JunitXml({{"assay", "start", Verdict::kNotMeasured, WhyUnfinished(command)}});
}

std::string Empty(const std::string&) { return ""; }

constexpr const char* kFirstRecordIsNoPass = R"re(^.*"verdict":"(fail|not_measured)")re";

// A probe's first record may be its own, with any spacing and order.
constexpr ResultFormat kRecords{"--out", R"re(^\{(?=.*"kind":\s*")(?=.*"version":\s*\d)|^$)re", kFirstRecordIsNoPass,
                                UnfinishedRecords};
// merge and history read folders of records, in which only these first lines are their own.
constexpr ResultFormat kMerged{"--out", R"re(^\{"kind":"merged_run")re", kFirstRecordIsNoPass, UnfinishedMerge};
constexpr ResultFormat kLanes{"--out", R"re(^\{"kind":"(lane_status|failing_since|flaky_gate|flaky_test)")re",
                              kFirstRecordIsNoPass, UnfinishedRecords};
constexpr ResultFormat kJunit{"--junit", R"re(^<\?xml .*\n<testsuites name="assay" )re",
                              R"re( (failures|errors)="[1-9])re", UnfinishedJunit};
constexpr ResultFormat kElements{"--report", R"re(^\{"kind":"elements")re", "^$", Empty};
constexpr ResultFormat kInToto{"--in-toto", R"re(^\{\s*"_type": "https://in-toto\.io/)re", R"("result": "FAILED")",
                               Empty};

constexpr std::pair<std::string_view, const ResultFormat*> kFormats[] = {
    {"run", &kRecords},   {"run", &kJunit},       {"mutate", &kRecords},  {"mutate", &kElements}, {"prove", &kRecords},
    {"probe", &kRecords}, {"nightly", &kRecords}, {"kernels", &kRecords}, {"merge", &kMerged},    {"merge", &kJunit},
    {"history", &kLanes}, {"verify", &kInToto},   {"bisect", &kRecords},
};

// Removes each `FLAG VALUE` and `FLAG=VALUE` that comes before `--`, and returns the values.
Strings TakeValues(const std::string& flag, Strings& words) {
  Strings values, rest;
  const auto dashes = std::ranges::find(words, "--");
  for (auto word = words.begin(); word != dashes; ++word) {
    if (*word == flag && word + 1 != dashes) {
      values.push_back(*++word);
    } else if (word->starts_with(flag + "=")) {
      values.push_back(word->substr(flag.size() + 1));
    } else {
      rest.push_back(*word);
    }
  }
  rest.insert(rest.end(), dashes, words.end());
  words = std::move(rest);
  return values;
}

// Among a probe's flags, -h may be the probe's own.
bool AsksForHelp(const std::string& command, const Strings& words) {
  const Strings own(words.begin(), std::ranges::find(words, "--"));
  return Has(own, "--help") || (Has(own, "-h") && command != "probe");
}

// The words of other commands are mostly names of gates, which a file may have too.
Strings InputsOf(const std::string& command, Strings words) {
  if (command == "probe" || command == "kernels") {
    return Command{"", words}.Words({});
  }
  return TakeValues("--run-plan", words);
}

void RefuseToOverwrite(const Strings& inputs, const std::string& flag, const fs::path& file) {
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (fs::equivalent(input, file, absent)) {
      throw Refused(Printable(fmt::format("{} would overwrite {}, which the command reads", flag, input)));
    }
  }
}

// The descriptor of ours that a path such as /dev/stdout or /dev/fd/5 stands for.
std::optional<int> DescriptorOf(const fs::path& file) {
  if (file == "/dev/stdout") {
    return STDOUT_FILENO;
  }
  if (file == "/dev/stderr") {
    return STDERR_FILENO;
  }
  std::string_view name = file.native();
  if (!Consume(name, "/dev/fd/") && !Consume(name, "/proc/self/fd/")) {
    return std::nullopt;
  }
  return ConsumeNumber(name);
}

// A descriptor may lead to a file that the shell opened for appending, so it is neither opened again nor replaced.
Fd OpenIfStream(const fs::path& file) {
  if (const std::optional<int> descriptor = DescriptorOf(file)) {
    Fd copy(fcntl(*descriptor, F_DUPFD_CLOEXEC, 3));
    if (!copy) {
      ThrowErrno("write", file);
    }
    return copy;
  }
  const std::optional<FileStat> stat = Stat(file);
  return stat && !stat->regular() ? Open(file, O_WRONLY) : Fd();
}

bool StartMatches(const fs::path& file, const char* pattern) {
  const bool plain_file = !DescriptorOf(file) && Stat(file).value_or(FileStat()).regular();
  return plain_file && Regex(pattern).Search(ReadStart(file, kStartBytes));
}

// On a full disk there is no room for a draft, but emptying the file needs none.
void ReplaceEvenOnFullDisk(const fs::path& file, std::string_view text) {
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes would end us before the second try.
  try {
    WriteAtomic(file, text);
  } catch (const Refused&) {
    WriteAll(Open(file, O_WRONLY | O_TRUNC).get(), text);
  }
  std::signal(SIGXFSZ, handler);
}

}  // namespace

ResultFiles::ResultFiles(const std::string& command, const Strings& words) : command_(command) {
  if (AsksForHelp(command, words)) {
    return;
  }
  for (const auto& [writer, format] : kFormats) {
    if (writer != command) {
      continue;
    }
    Strings others = words;
    for (const std::string& path : TakeValues(format->flag, others)) {
      RefuseToOverwrite(InputsOf(command, others), format->flag, path);
      files_.push_back({path, format});
    }
  }
}

void ResultFiles::Void(const File& file) const {
  if (StartMatches(file.path, file.format->own_writing)) {
    ReplaceEvenOnFullDisk(file.path, file.format->unfinished(command_));
  }
}

void ResultFiles::VoidEarlierResults() const {
  for (const File& file : files_) {
    Void(file);
  }
}

void ResultFiles::VoidPasses() const {
  for (const File& file : files_) {
    if (!StartMatches(file.path, file.format->no_pass)) {
      Void(file);
    }
  }
}

RecordWriter::RecordWriter(fs::path file, const std::string& command)
    : file_(std::move(file)), stream_(OpenIfStream(file_)), unfinished_(UnfinishedRecords(command)) {
  if (!stream_) {
    WriteAtomic(file_, unfinished_);
  }
}

RecordWriter::~RecordWriter() {
  if (stream_) {
    WriteAll(stream_.get(), unfinished_ + records_);
  }
}

void RecordWriter::Add(const std::string& record) {
  const std::int64_t expected_size = std::ssize(unfinished_) + std::ssize(records_);
  records_ += record + "\n";
  if (stream_) {
    return;
  }
  // Without O_CREAT, since a new file would lack the first line.
  const Fd fd(open(file_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!fd || lseek(fd.get(), 0, SEEK_END) != expected_size) {
    Restore();
  } else if (!WriteAll(fd.get(), record + "\n")) {
    ThrowErrno("write", file_);
  }
}

// A build removed or replaced the file. If every gate does, the earlier records come back only now and then, so that
// the cost stays linear.
void RecordWriter::Restore() {
  constexpr std::size_t kMostCopies = 16;
  const bool affordable = restored_bytes_ < kMostCopies * records_.size();
  restored_bytes_ += affordable ? records_.size() : 0;
  WriteAtomic(file_, affordable ? unfinished_ + records_ : unfinished_);
}

void RecordWriter::Finish() {
  if (!stream_) {
    WriteAtomic(file_, records_);
    return;
  }
  const Fd stream = std::move(stream_);
  if (!WriteAll(stream.get(), records_)) {
    ThrowErrno("write", file_);
  }
}

}  // namespace assay
