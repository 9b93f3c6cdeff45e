#pragma once

#include <cstdint>

namespace qnag {

enum class Precision : std::uint8_t { double_, single };

}  // namespace qnag
