// The kinds of value that several tables of assay.toml have in common. Each reader refuses a slip with its line.
#pragma once

#include "tools/assay/base/command.h"
#include "tools/assay/config/toml_table.h"

namespace assay {

Command ReadCommand(const TomlValue& value);
double ReadSeconds(const TomlValue& value);
std::int64_t ReadSize(const TomlValue& value);
Strings ReadGlobs(const TomlValue& value);

// For the names of gates, lanes and sets, which become file names and words in commands.
bool IsNameCharacter(char c);
bool IsName(std::string_view name);
void CheckName(const TomlValue& place, const std::string& name, std::string_view what);

// Whether the text is a pattern for names. No name has its special characters.
bool IsNameGlob(std::string_view text);

}  // namespace assay
