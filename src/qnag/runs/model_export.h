#pragma once

#include <string>

#include "qnag/learn/model.h"

namespace qnag {

/// OpenQASM 3 for the model's circuit, under comments that say how to feed it and how to read it.
std::string export_model(const Model& model);

}  // namespace qnag
