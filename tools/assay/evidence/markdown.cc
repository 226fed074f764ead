#include "tools/assay/evidence/markdown.h"

namespace assay {

std::string Code(std::string_view text, std::size_t most_bytes) {
  const std::string shown(Trim(Printable(Cut(text, most_bytes))));
  if (shown.empty()) {
    return "";
  }
  std::string fence = "`";
  while (Contains(shown, fence)) {
    fence += '`';
  }
  const char* gap = fence.size() > 1 ? " " : "";
  return fence + gap + shown + gap + fence;
}

std::string Whole(std::string_view text) { return Code(text, text.size()); }

std::string Bullets(const Strings& items) {
  std::string text;
  for (const std::string& item : items) {
    text += "- " + item + "\n";
  }
  return text.empty() ? "" : text + "\n";
}

void DropEmptyColumns(std::vector<Strings>& rows, std::size_t first) {
  for (std::size_t column = rows.front().size(); column-- > first;) {
    if (std::all_of(rows.begin() + 1, rows.end(), [column](const Strings& row) { return row[column].empty(); })) {
      for (Strings& row : rows) {
        row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
      }
    }
  }
}

std::string MarkdownTable(const std::vector<Strings>& rows) {
  std::string text;
  for (const Strings& row : rows) {
    for (const std::string& cell : row) {
      text += "| " + ReplaceAll(cell, "|", "\\|") + (cell.empty() ? "" : " ");
    }
    text += "|\n";
    if (&row != &rows.front()) {
      continue;
    }
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += "|---";
    }
    text += "|\n";
  }
  return text + "\n";
}

std::string Folded(const std::string& summary, const std::string& body) {
  return body.empty() ? "" : fmt::format("<details><summary>{}</summary>\n\n{}</details>\n\n", summary, body);
}

std::string SignedLine(const std::string& key) {
  return key.empty()
             ? ""
             : fmt::format("Signed with the key {}. `assay verify` checks that, and says whose it is.\n\n", Code(key));
}

}  // namespace assay
