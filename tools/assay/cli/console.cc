#include "tools/assay/cli/console.h"

#include <unistd.h>

#include <array>

#include "tools/assay/process/interrupt.h"

namespace assay {

Console::Console(bool json, std::string command)
    : json_(json),
      colour_(isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr),
      command_(std::move(command)),
      display_(meter_, STDERR_FILENO, ProgressDisplay::StyleOf(STDERR_FILENO)) {}

void Console::Write(std::FILE* stream, std::string_view text) {
  const auto turn = display_.StepAside();
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

void Console::EmitLine(const std::string& record) {
  if (file_) {
    const auto turn = display_.StepAside();  // The file may be /dev/stdout.
    file_->Add(record);
  }
  if (json_) {
    Write(stdout, record + "\n");
  }
}

int Console::End(int exit_code) {
  if (last_) {
    EmitLine(last_(exit_code));
  }
  if (file_ && !Interrupted()) {
    file_->Finish();
  }
  return exit_code;
}

void Console::KeepRecordsIn(const fs::path& file) { file_.emplace(file, command_); }

void Console::Print(std::string_view text) {
  if (!json_) {
    Write(stdout, text);
  }
}

void Console::Say(std::string_view line) { Print(Printable(line) + "\n"); }

void Console::Row(const Strings& cells, const std::vector<std::size_t>& widths, std::string_view word,
                  Verdict verdict) {
  constexpr std::array kColours = {32, 31, 33};  // In the order of Verdict.
  std::string line;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string cell = Printable(cells[i]);
    line += colour_ && !word.empty() && cell == word
                ? fmt::format("\033[{}m{}\033[0m", kColours.at(static_cast<std::size_t>(verdict)), cell)
                : cell;
    line.append(2 + (i < widths.size() && widths[i] > cell.size() ? widths[i] - cell.size() : 0), ' ');
  }
  Print(line.substr(0, line.find_last_not_of(' ') + 1) + "\n");
}

void Console::Remark(std::string_view line) { Write(stderr, Printable(line) + "\n"); }

Progress Console::Remarks() {
  return [this](const std::string& text) { Remark(text); };
}

std::shared_ptr<WorkMeter> Console::Meter() {
  display_.Start();
  return meter_;
}

Progress Console::Activity() {
  return [meter = Meter()](const std::string& text) { meter->SetActivity(text); };
}

std::vector<std::size_t> Widths(const std::vector<Strings>& rows) {
  std::vector<std::size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  return widths;
}

void Tally::Add(std::string_view word, Verdict verdict) {
  ++counts_[{verdict, std::string(word)}];
  worst_ = Worst(worst_, verdict);
}

std::string Tally::Text() const {
  Strings parts;
  for (const auto& [key, count] : counts_) {
    parts.push_back(fmt::format("{} {}", count, key.second));
  }
  return Join(parts);
}

}  // namespace assay
