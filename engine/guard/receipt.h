// The file that a passed guard leaves.
#pragma once

#include <map>
#include <string>

#include "engine/parity/compare.h"

namespace engine::guard {

// What a receipt stands for, by name.
using Key = std::map<std::string, std::string>;

// Why the receipt at `path` does not stand for `key`: it is missing, damaged or foreign. Empty when it does.
std::string Objection(const std::string& path, const Key& key);

void WriteReceipt(const std::string& path, const Key& key, const Comparison& comparison);

}  // namespace engine::guard
