// The files in which a command leaves its results: --out, --junit, --report and --in-toto.
//
// A command can be killed at any moment, so nothing here relies on cleaning up. A file is made to say "not measured"
// before the flags are even parsed, and only the last step of a command that finishes takes that back.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

struct ResultFormat;

// The result files that a command line names. They are found in the bare words, since parsing may refuse the line.
class ResultFiles {
 public:
  // `words` follow the name of the command. Refuses a result file that is also an input of the command.
  ResultFiles(const std::string& command, const Strings& words);

  // Replaces what an earlier run of the command left. Any other file stays as it is.
  void VoidEarlierResults() const;

  // For a command that threw after it wrote: replaces those of its files that read as a pass.
  void VoidPasses() const;

 private:
  struct File {
    fs::path path;
    const ResultFormat* format;
  };
  void Void(const File& file) const;

  std::string command_;
  std::vector<File> files_;
};

// The records of --out. A file has an unfinished_run as its first line until Finish, and gains each record at once.
// A pipe cannot take a line back, so it gets all records at the end.
class RecordWriter {
 public:
  RecordWriter(fs::path file, const std::string& command);
  RecordWriter(const RecordWriter&) = delete;
  ~RecordWriter();

  void Add(const std::string& record);
  void Finish();

 private:
  void Restore();

  fs::path file_;
  Fd stream_;  // Open when the file is a pipe, a device or one of our own descriptors.
  std::string unfinished_, records_;
  std::size_t restored_bytes_ = 0;
};

}  // namespace assay
