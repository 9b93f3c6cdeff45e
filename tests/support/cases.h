#pragma once

#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/circuit/observable.h"

namespace qnag::test {

struct ReferenceCase {
  Circuit circuit;
  PauliSum observable;
  Vector point;
  double ground_energy = 0;
};

/// Those in tests/cases.
std::vector<ReferenceCase> reference_cases();

}  // namespace qnag::test
