// Records and a signature over their bytes. It travels inside the packed payload, where no line end or quoting reaches.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

struct Seal {
  std::string body;            // Records, one to a line.
  std::string key, signature;  // As claimed; both are empty when it is not signed.

  bool operator==(const Seal&) const = default;

  // The body, and then the signature as one more record.
  std::string Payload() const;
  static Seal Of(const std::string& payload);
};

}  // namespace assay
