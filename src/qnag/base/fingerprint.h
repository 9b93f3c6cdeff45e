#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace qnag {

/// A 64-bit hash that notices accidental changes. Checkpoints store it, so its values must never change.
class Fingerprint {
 public:
  Fingerprint& add(std::string_view text) {
    for (const char c : text) mix(static_cast<unsigned char>(c));
    return mix(text.size());
  }

  Fingerprint& add(std::span<const double> numbers) {
    for (const double number : numbers) mix(std::bit_cast<std::uint64_t>(number));
    return mix(numbers.size());
  }

  [[nodiscard]] std::string hex() const { return fmt::format("{:016x}", state_); }

 private:
  Fingerprint& mix(std::uint64_t word) {
    state_ = (std::rotl(state_, 29) ^ word) * 0x9E3779B97F4A7C15ULL;
    return *this;
  }

  std::uint64_t state_ = 1;
};

}  // namespace qnag
