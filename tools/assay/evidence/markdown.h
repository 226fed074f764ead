// GitHub's Markdown, in which users' text stays text.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

// A code span on one line, where no markup, mention or link is read. Empty for empty text.
std::string Code(std::string_view text, std::size_t most_bytes = 300);

// The same, however long the text is.
std::string Whole(std::string_view text);

// Ends with a blank line, unless it is empty.
std::string Bullets(const Strings& items);

// Removes the columns from `first` on that have only a heading.
void DropEmptyColumns(std::vector<Strings>& rows, std::size_t first);

// The first row is the heading. Cells are Markdown already; their pipes are escaped here. Ends with a blank line.
std::string MarkdownTable(const std::vector<Strings>& rows);

// These are empty for an empty body or key.
std::string Folded(const std::string& summary, const std::string& body);
std::string SignedLine(const std::string& key);

}  // namespace assay
