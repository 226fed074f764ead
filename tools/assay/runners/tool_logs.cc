#include "tools/assay/runners/tool_logs.h"

#include <array>
#include <fstream>

#include "tools/assay/runners/lines.h"

namespace assay {
namespace {

constexpr std::size_t kPieceBytes = 4096;

class ToolLogs {
 public:
  ToolLogs(LineRules& rules, Findings& findings) : rules_(rules), findings_(findings) {}

  // Reads no further than the first line of any other file.
  void Read(const fs::path& path, std::int64_t from) {
    const std::string name = path.filename();
    if (from == 0 && ReadXml(path)) {
      return;
    }
    bool is_tools = false, is_done = false;
    LineSplitter lines([&](std::string_view line) {
      is_tools = is_tools || (!is_done && StartsLog(name, line));
      is_done = is_done || !is_tools || ReadLine(name, line);
    });
    std::ifstream file(path, std::ios::binary);
    file.seekg(from);
    std::array<char, kPieceBytes> piece{};
    while (!is_done && file.read(piece.data(), piece.size()).gcount() > 0) {
      lines.Add({piece.data(), static_cast<std::size_t>(file.gcount())});
      is_done = is_done || !is_tools;
    }
    lines.Finish();
  }

 private:
  // Returns whether it is the XML of valgrind or compute-sanitizer.
  bool ReadXml(const fs::path& path) {
    constexpr std::size_t kMostBytes = 16 * kMiB;  // The first error comes long before.
    if (!xml_root_.Search(ReadStart(path, 200))) {
      return false;
    }
    const std::string text = ReadStart(path, kMostBytes);
    if (rules_.has_usual_failures() && xml_error_.Search(text)) {
      findings_.Failure(fmt::format("a tool reports in {}: {}", path.filename().native(), xml_error_.Group(1)));
    }
    return true;
  }

  // A sanitizer has no banner, and puts the process's ID in the file's name.
  bool StartsLog(std::string_view name, std::string_view line) {
    if (banner_.Search(line)) {
      return true;
    }
    const bool may_be_sanitizers = line.starts_with("==") || Contains(line, "Sanitizer") || IsFailure(line);
    return may_be_sanitizers && process_id_.Search(name);
  }

  // Returns whether the line is an error, or says that nothing was checked.
  bool ReadLine(std::string_view name, std::string_view line) {
    const std::optional<ToolReport> report = rules_.ToolReportIn(line);
    if (report && report->kind == ToolReport::Kind::kFailure) {
      findings_.Failure(fmt::format("{} reports in {}: {}", report->tool, name, Trim(line)));
      return true;
    }
    if (report && report->kind == ToolReport::Kind::kZeroTests) {
      findings_.SkipUnnamed(line, kZeroTestsRan);
      return true;
    }
    return false;
  }

  bool IsFailure(std::string_view line) {
    const std::optional<ToolReport> report = rules_.ToolReportIn(line);
    return report && report->kind == ToolReport::Kind::kFailure;
  }

  LineRules& rules_;
  Findings& findings_;
  Regex banner_{R"(^(?:==\d[\d:. ]*== |--\d[\d:. ]*-- |={9} ))"};
  Regex xml_root_{R"(^(?:<\?xml[^>]*>)?\s*<(?:valgrindoutput|ComputeSanitizerOutput)\b)"};
  Regex xml_error_{R"((?|<tid>\d+</tid>\s*(?:<threadname>.*\s*)?<kind>(?!Leak_[^D])(\w+)|<level>(Error)</level>))"};
  Regex process_id_{R"(\.\d+(?:\.|$))"};
};

}  // namespace

void ReadToolLogs(const std::vector<WrittenFile>& files, LineRules& rules, Findings& findings) {
  if (files.empty()) {
    return;
  }
  ToolLogs logs(rules, findings);
  for (const WrittenFile& file : files) {
    logs.Read(file.path, file.from);
  }
}

}  // namespace assay
