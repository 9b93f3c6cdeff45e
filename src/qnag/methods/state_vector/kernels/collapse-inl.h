// What measurements need of a state.

#if defined(QNAG_COLLAPSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QNAG_COLLAPSE_INL_H
#undef QNAG_COLLAPSE_INL_H
#else
#define QNAG_COLLAPSE_INL_H
#endif

#include <algorithm>

#include "qnag/methods/state_vector/kernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {

template <class T>
void reset(void* psi, std::size_t entries) {
  std::fill_n(static_cast<T*>(psi), entries * kEntry<T>, T{0});
  *static_cast<T*>(psi) = 1;
}

template <class T>
void probabilities(const StateRange& entries, double* out) {
  std::fill_n(out, (entries.end - entries.first) * kLanes<T>, 0.0);
  for (std::size_t i = entries.first; i < entries.end; ++i, out += kLanes<T>) {
    const Complex<T> amplitude = load_entry(static_cast<const T*>(entries.psi) + i * kEntry<T>);
    add_to_doubles<T>(out, hn::MulAdd(amplitude.re, amplitude.re, amplitude.im * amplitude.im));
  }
}

template <class T>
void amplitudes(const StateRange& entries, std::complex<double>* out) {
  for (std::size_t i = entries.first; i < entries.end; ++i) {
    const T* const entry = static_cast<const T*>(entries.psi) + i * kEntry<T>;
    for (std::size_t lane = 0; lane < kLanes<T>; ++lane) *out++ = {entry[lane], entry[kLanes<T> + lane]};
  }
}

template <class T>
void weigh(const StateRange& entries, Mask check, double even, double odd) {
  for (std::size_t i = entries.first; i < entries.end; ++i) {
    T* const entry = static_cast<T*>(entries.psi) + i * kEntry<T>;
    const auto signs = lane_signs<T>(check % kLanes<T>, parity(i & (check / kLanes<T>)));
    const auto factor = hn::IfThenElse(signs > splat<T>(0), splat<T>(even), splat<T>(odd));
    const Complex<T> amplitude = load_entry(entry);
    store_entry<T>({amplitude.re * factor, amplitude.im * factor}, entry);
  }
}

}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
