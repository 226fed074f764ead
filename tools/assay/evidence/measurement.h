// Records of kinds that a block knows nothing about, such as those that a gate hands in. Any of their fields may hold
// text, so the two functions here agree on one thing: all that the first keeps, the second shows.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

// The record with at most 60 fields and 3 items in a list of texts, and with each text passed through `shorten`.
std::string ShortMeasurement(std::string_view record, const std::function<std::string(std::string_view)>& shorten);

// Each field as "name=value", apart from the kind and the version. A list of numbers shows its length.
std::string MeasurementText(std::string_view record);

}  // namespace assay
