#pragma once

#include "records/record.h"

struct DecodeSpeed {
  static constexpr records::KindName kKind{"decode_speed", 1, "One timed decode."};
  double tokens_per_s = 0;

  records::FieldList Fields() { return {{"tokens_per_s", &tokens_per_s, "The median rate."}}; }
};
