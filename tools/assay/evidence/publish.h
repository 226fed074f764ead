// Reduces stored records to what a block may hold. The author pastes a block in public and cannot read its payload, so
// the payload holds no free text that the table does not show. Each record is built anew from the fields that the table
// shows, plus numbers and hashes: a field that is added to a record stays out of blocks until it is named here.
#pragma once

#include "tools/assay/base/redact.h"
#include "tools/assay/evidence/evidence.h"

namespace assay {

// The results that lose their command, their duration and the hashes that `verify` can do without.
enum class Brief { kNone, kPasses, kAll };

// How much a block has room for.
struct Detail {
  std::size_t paths = 4000;  // In the listings of all trees.
  std::size_t names = 10;    // In a list of tests or files. A list of tools has twice as many.
  std::size_t text_bytes = 600;
  std::size_t measurements = 200;
  std::size_t mutant_rows = 40;  // And as many of changed kernels.
  Brief brief = Brief::kNone;
  std::size_t skipped_ids = SIZE_MAX;  // A result that has more keeps none.
};

// Every verdict is kept. Secrets and home folders are removed from each text before it is cut. Trees stay as they are.
Evidence Publishable(const Evidence& evidence, const Detail& detail, const Redactor& redactor);

}  // namespace assay
