#include "machine_peak.h"

#include <algorithm>

#include "qnag/base/interrupt.h"
#include "qnag/base/memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine_peak.cc"
#include <hwy/foreach_target.h>

#include "qnag/numerics/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {
namespace {

// Twelve chains hide the latency of two units.
double multiply_add_rate(double* sink) {
  constexpr int kChains = 12;
  constexpr int kTurns = 5'000'000;
  Vec<double> chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = splat<double>(*sink + i);
  const auto factor = splat<double>(0.5 + *sink * 1e-9);
  const double began = now();
  for (int turn = 0; turn < kTurns; ++turn) {
    HWY_UNROLL(12)
    for (Vec<double>& chain : chains) chain = hn::MulAdd(chain, factor, factor);
  }
  HWY_UNROLL(12)
  for (const Vec<double>& chain : chains) *sink += lane_sum<double>(chain);
  return double{kChains} * kTurns / (now() - began);
}

double update_rate(double* values, std::size_t count) {
  const double began = now();
  for (std::size_t i = 0; i < count; i += kLanes<double>) add_to(values + i, splat<double>(1));
  return 2.0 * sizeof(double) * static_cast<double>(count) / (now() - began);
}

}  // namespace
}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qnag {

HWY_EXPORT(multiply_add_rate);
HWY_EXPORT(update_rate);

double bench::multiply_adds_a_second() {
  static double sink = 0;
  double best = 0;
  for (int i = 0; i < 10; ++i) best = std::max(best, HWY_DYNAMIC_DISPATCH(multiply_add_rate)(&sink));
  return best;
}

double bench::memory_bytes_a_second() {
  constexpr std::size_t kCount = std::size_t{1} << 26U;
  const Buffer buffer(kCount * sizeof(double));
  std::fill_n(buffer.as<double>(), kCount, 0);
  double best = 0;
  for (int i = 0; i < 5; ++i)
    best = std::max(best, HWY_DYNAMIC_DISPATCH(update_rate)(buffer.as<double>(), kCount));
  return best;
}

}  // namespace qnag
#endif
