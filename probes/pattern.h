// Bytes that say where they belong, so that a skipped, short or shifted copy shows.
#pragma once

#include <span>
#include <string>

#include "engine/run/workers.h"

namespace probes {

// What a destination is filled with first. No word of the pattern is made of it.
inline constexpr unsigned char kPoison = 0xFF;

// No two words of the pattern are equal. Sizes are multiples of 8.
void WritePattern(std::span<std::byte> bytes, engine::Workers& workers);

// Names the first wrong word; empty when there is none.
std::string CheckPattern(std::span<const std::byte> bytes, engine::Workers& workers);

}  // namespace probes
