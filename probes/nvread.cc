// Cold reads from a file, by each of the engine's paths.
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <optional>

#include "engine/io/direct_file.h"
#include "engine/io/pages.h"
#include "engine/run/workers.h"
#include "probes/batches.h"
#include "probes/pattern.h"
#include "probes/probe.h"

namespace probes {
namespace {

using engine::io::Range;
using engine::io::Read;

struct Settings {
  std::string file, bytes = "256MiB", block_bytes = "1MiB", queue_depth = "32", batch = "auto";
};

std::uint64_t BytesFromDrives() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 512 * static_cast<std::uint64_t>(usage.ru_inblock);
}

std::string DeviceOf(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return fmt::format("{}:{}", major(status.st_dev), minor(status.st_dev));
}

// What the machine cannot do leaves one arm not measured, and the others go on.
void OrNotMeasured(const std::function<void()>& step) {
  try {
    step();
  } catch (const engine::Error& error) {
    if (error.fault() != engine::Fault::kUnavailable) throw;
    throw records::NotMeasured(error.what());
  }
}

class Reads {
 public:
  Reads(std::string path, std::uint64_t room, unsigned depth) : path_(std::move(path)), depth_(depth), targets_(room) {
    targets_.PreferHuge();
  }

  void Prepare(const std::string& arm, const Batch& batch) {
    if (arm != "cache" && !direct_) direct_.emplace(path_);
    if (arm == "drive" && !queue_) queue_.emplace(*direct_, depth_);
    if (arm == "parallel" && !workers_) workers_.emplace(depth_);
    const std::vector<Range> ranges = batch.draw();
    reads_.clear();
    bytes_ = 0;
    for (const Range range : ranges) {
      reads_.push_back({range.offset, targets_.span().subspan(bytes_, range.bytes)});
      bytes_ += range.bytes;
    }
    std::memset(targets_.span().data(), kPoison, bytes_);
    cache_.Evict(ranges);
    for (const Range range : ranges) {
      if (cache_.Resident(range) > 0)
        throw records::NotMeasured(
            fmt::format("the bytes at {} are cached, so the read would not be cold", range.offset));
    }
    fetched_before_ = BytesFromDrives();
  }

  void Timed(const std::string& arm) {
    if (arm == "drive") return queue_->ReadAll(reads_);
    if (arm == "parallel")
      return workers_->ForEach(reads_.size(), [this](std::size_t i) { direct_->ReadOne(reads_[i]); });
    for (const Read& read : reads_) {
      arm == "direct" ? direct_->ReadOne(read)
                      : file_.ReadAt(read.offset, {reinterpret_cast<char*>(read.target.data()), read.target.size()});
    }
  }

  std::string Check() const {
    const std::uint64_t fetched = BytesFromDrives() - fetched_before_;
    std::vector<char> expected;
    std::uint64_t distinct = 0, end = 0;
    std::vector<Read> in_order = reads_;
    std::ranges::sort(in_order, {}, &Read::offset);
    for (const Read& read : in_order) {
      expected.resize(read.target.size());
      file_.ReadAt(read.offset, expected);
      if (std::memcmp(expected.data(), read.target.data(), expected.size()) != 0)
        return fmt::format("the read at {} is wrong", read.offset);
      distinct += std::max(end, read.offset + expected.size()) - std::max(end, read.offset);
      end = std::max(end, read.offset + expected.size());
    }
    if (fetched < distinct / 10 * 9) {
      throw records::NotMeasured(
          fmt::format("only {} of {} bytes came from a drive; the file has holes, or is compressed or cached elsewhere",
                      fetched, distinct));
    }
    return "";
  }

 private:
  const std::string path_;
  const unsigned depth_;
  const engine::InputFile file_{path_};
  const engine::io::PageCache cache_{path_};
  const engine::io::Pages targets_;
  std::optional<engine::io::DirectFile> direct_;
  std::optional<engine::io::ReadQueue> queue_;
  std::optional<engine::Workers> workers_;
  std::vector<Read> reads_;
  std::uint64_t bytes_ = 0, fetched_before_ = 0;
};

int Run(Probe& probe, const Settings& settings) {
  const std::vector<std::string> arms = probe.Arms({"cache", "direct", "parallel", "drive"});
  if (settings.file.empty()) throw records::Refused("--file is required");
  if (settings.batch != "auto" && settings.batch != "blocks") throw records::Refused("--batch is auto or blocks");
  const auto block_bytes = Amount("--block-bytes", settings.block_bytes, engine::io::kDirectAlignment, 1 << 30);
  const auto depth = static_cast<unsigned>(Amount("--queue-depth", settings.queue_depth, 1, 1024));
  const std::vector<Batch> batches =
      BatchesOf(settings.file, block_bytes, Amount("--bytes", settings.bytes, 1, std::uint64_t{64} << 30),
                settings.batch == "blocks");
  Reads reads(settings.file, std::ranges::max(batches, {}, &Batch::bytes).bytes, depth);
  std::deque<records::Nvread> results;
  for (const Batch& batch : batches) {
    for (const std::string& arm : arms) {
      records::Nvread& result = results.emplace_back();
      result.arm = arm;
      result.batch = batch.name;
      result.bytes = static_cast<std::int64_t>(batch.bytes);
      result.block_bytes = static_cast<std::int64_t>(block_bytes);
      result.queue_depth = arm == "parallel" || arm == "drive" ? depth : 1;
      result.threads = arm == "parallel" ? depth : 1;
      result.device = DeviceOf(settings.file);
      probe.Add(
          result, [&] { OrNotMeasured([&] { reads.Prepare(arm, batch); }); }, [&] { reads.Timed(arm); },
          [&] { return reads.Check(); }, arm + " " + batch.name);
    }
  }
  return probe.Run();
}

}  // namespace
}  // namespace probes

int main(int argc, char** argv) {
  probes::Settings settings;
  return probes::Probe::Main(
      argc, argv,
      {"Times reads from a file, proves each cold, and checks every byte. It never writes to the file.",
       "assay probe nvread --file model.gguf --arm direct,drive",
       "Some of cache,direct,parallel,drive; all by default",
       {{"--file", "Any file, or a GGUF model whose experts are read", &settings.file},
        {"--bytes", "The most that one sample reads", &settings.bytes},
        {"--block-bytes", "The largest single read", &settings.block_bytes},
        {"--queue-depth", "Reads in flight, for `parallel` and `drive`", &settings.queue_depth},
        {"--batch", "`blocks` reads a GGUF model as any other file", &settings.batch}},
       records::KindsOf<records::Nvread>()},
      [&](probes::Probe& probe) { return probes::Run(probe, settings); });
}
