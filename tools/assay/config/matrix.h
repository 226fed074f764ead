// The gates that one table stands for, and their names. Every key of the matrix is part of a gate's name, so that
// adding a value to a list renames no other gate: the value goes where the table's name has the key's placeholder, or
// else at the end. The key `name` lists names outright.
#pragma once

#include "tools/assay/config/placeholders.h"

namespace assay {

struct MatrixGate {
  std::string name;
  Placeholders::Values values;  // Those of the matrix, and `name`.
};

// A gate for each combination of values, with the last key changing fastest. A table with no matrix gives one gate.
std::vector<MatrixGate> GatesOfMatrix(const TomlValue& table, ExpansionBudget& budget);

}  // namespace assay
