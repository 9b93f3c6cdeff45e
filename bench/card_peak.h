#pragma once

#include <string>

#include "qnag/base/json.h"

namespace qnag::bench {

/// A GPU's name, its multiply-adds of doubles a second, and the bytes a second that a copy reads and writes.
Json card_peak(const std::string& device);

}  // namespace qnag::bench
