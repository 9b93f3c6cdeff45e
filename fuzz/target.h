#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "qnag/base/error.h"

namespace qnag::fuzz {

/// Each target defines this. It may throw an InputError; anything else is a bug.
void read(std::string_view text);

inline void check(bool holds) {
  if (!holds) std::abort();
}

/// For reading back what qnag itself wrote, where even an InputError is a bug.
template <class Work>
void must_succeed(
    const Work& work) noexcept {  // NOLINT(bugprone-exception-escape): ending the process is the point
  work();
}

}  // namespace qnag::fuzz

// Each target is one translation unit, and libFuzzer chooses the name.
// NOLINTNEXTLINE(misc-definitions-in-headers, readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (text.find('\0') != std::string_view::npos) return 0;  // no reader sees one: decoding a file refuses it
  try {
    qnag::fuzz::read(text);
  } catch (const qnag::InputError&) {
    return 0;
  }
  return 0;
}
