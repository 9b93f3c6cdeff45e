#include "qnag/methods/mixed/kernels.h"

#include <algorithm>

#include "qnag/base/interrupt.h"
#include "qnag/base/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qnag/methods/mixed/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef QNAG_MIXED_KERNEL_TYPES
#define QNAG_MIXED_KERNEL_TYPES
namespace qnag::mixed {
namespace {

// Some groups in a row. Their number is a power of two.
struct Groups {
  std::size_t start = 0;  // of the first, in the tensor
  std::size_t count = 0;
};

// For one number of outputs. `after` begins at the first of the groups.
struct Kernels {
  void (*forward)(const Gather&, Groups, const double* matrix, const double* before, double* after,
                  bool adds);
  void (*add_products)(const Gather&, Groups, const double* before, const double* after, double* sums);
};

}  // namespace
}  // namespace qnag::mixed
#endif

HWY_BEFORE_NAMESPACE();
namespace qnag::mixed::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kMaxLanes = hn::MaxLanes(hn::ScalableTag<double>());
constexpr std::size_t kSums = HWY_ARCH_X86 && kMaxLanes < 8 ? 8 : 16;  // half of the registers

template <std::size_t kOutputs>
struct Rows {
  using Tag = hn::CappedTag<double, kOutputs>;
  using Vec = hn::Vec<Tag>;
  static constexpr std::size_t kLanes = std::min(kOutputs, kMaxLanes);
  static constexpr std::size_t kVectors = kOutputs / kLanes;
  static constexpr std::size_t kMaxRows = std::clamp<std::size_t>(kSums / kVectors, 1, 8);

  // Rows of sums, which stay in registers.
  template <std::size_t kRows>
  struct Sums {
    Vec vectors[kRows][kVectors];

    HWY_INLINE void begin(const double* from) {
      for (std::size_t i = 0; i < kRows * kVectors; ++i)
        vectors[i / kVectors][i % kVectors] =
            from == nullptr ? hn::Zero(Tag()) : hn::LoadU(Tag(), from + i * kLanes);
    }

    // Row r gains `row` times factors[r][place].
    HWY_INLINE void add(const double* row, const double* const* factors, std::size_t place) {
      Vec loaded[kVectors];
      for (std::size_t v = 0; v < kVectors; ++v) loaded[v] = hn::LoadU(Tag(), row + v * kLanes);
      HWY_UNROLL(8)
      for (std::size_t r = 0; r < kRows; ++r) {
        const Vec factor = hn::Set(Tag(), factors[r][place]);
        for (std::size_t v = 0; v < kVectors; ++v)
          vectors[r][v] = hn::MulAdd(factor, loaded[v], vectors[r][v]);
      }
    }

    HWY_INLINE void store(double* to) const {
      HWY_UNROLL(16)
      for (std::size_t i = 0; i < kRows * kVectors; ++i)
        hn::StoreU(vectors[i / kVectors][i % kVectors], Tag(), to + i * kLanes);
    }
  };

  template <std::size_t kRows = kMaxRows>
  static void forward(const Gather& gather, Groups groups, const double* matrix, const double* before,
                      double* after, bool adds) {
    if constexpr (kRows > 1) {
      if (groups.count < kRows) return forward<kRows / 2>(gather, groups, matrix, before, after, adds);
    }
    for (std::size_t done = 0, start = groups.start; done < groups.count;
         done += kRows, after += kRows * kOutputs) {
      const double* starts[kRows];
      for (std::size_t r = 0; r < kRows; ++r, start = gather.after(start)) starts[r] = before + start;
      Sums<kRows> sums;
      adds ? sums.begin(after) : sums.begin(nullptr);
      for (std::size_t i = 0; i < gather.inputs; ++i)
        sums.add(matrix + i * kOutputs, starts, gather.offsets[i]);
      sums.store(after);
    }
  }

  template <std::size_t kRows = kMaxRows>
  static void add_products(const Gather& gather, Groups groups, const double* before, const double* after,
                           double* totals) {
    if constexpr (kRows > 1) {
      if (gather.inputs < kRows) return add_products<kRows / 2>(gather, groups, before, after, totals);
    }
    for (std::size_t first = 0; first < gather.inputs; first += kRows) {
      const double* inputs[kRows];
      for (std::size_t r = 0; r < kRows; ++r) inputs[r] = before + gather.offsets[first + r];
      Sums<kRows> sums;
      sums.begin(totals + first * kOutputs);
      for (std::size_t group = 0, start = groups.start; group < groups.count;
           ++group, start = gather.after(start))
        sums.add(after + group * kOutputs, inputs, start);
      sums.store(totals + first * kOutputs);
    }
  }

  static constexpr Kernels kKernels{forward<>, add_products<>};
};

const Kernels* kernel_table() {
  static constexpr Kernels kTable[] = {Rows<1>::kKernels, Rows<2>::kKernels, Rows<4>::kKernels,
                                       Rows<8>::kKernels, Rows<16>::kKernels};
  return kTable;
}

}  // namespace
}  // namespace qnag::mixed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qnag::mixed {
namespace {

HWY_EXPORT(kernel_table);

const Kernels& kernels_for(std::size_t outputs) {
  return HWY_DYNAMIC_DISPATCH(kernel_table)()[std::countr_zero(outputs)];
}

using Matrix = std::array<double, kMaxEntries * kMaxEntries>;

// They depend on the size alone, so that sums do not depend on the threads.
std::size_t parts_of(const Contraction& contraction) {
  constexpr std::size_t kMinEntries = 1U << 15U;
  const std::size_t parts = std::max(contraction.size_before(), contraction.size_after()) / kMinEntries;
  return parts < 4 ? 1 : std::min<std::size_t>(parts, 64);
}

// Calls work(part, groups, the number of the first), for at most `most` groups at a time.
template <class Work>
void for_each_run(const Contraction& contraction, std::size_t most, const Work& work) {
  const Gather& gather = contraction.gather;
  const std::size_t parts = parts_of(contraction);
  const std::size_t each = gather.groups() / parts;
  const auto run_part = [&](std::size_t part, int /*worker*/) {
    const std::size_t count = std::min(each, most);
    for (std::size_t first = part * each; first < (part + 1) * each; first += count)
      work(part, Groups{gather.start_of(first), count}, first);
  };
  if (parts == 1) return run_part(0, 0);
  abandon_if_overdue();
  parallel_for(parts, run_part);
}

}  // namespace

void Contraction::forward(const double* matrix, const double* before, double* after, bool adds) const {
  const Kernels& kernels = kernels_for(outputs);
  for_each_run(*this, SIZE_MAX, [&](std::size_t, Groups groups, std::size_t first) {
    kernels.forward(gather, groups, matrix, before, after + first * outputs, adds);
  });
}

void Contraction::backward(const double* matrix, const double* after, double* before, bool adds) const {
  constexpr std::size_t kRun = 64;
  constexpr std::size_t kLine = 8;  // groups that often share cache lines
  const std::size_t inputs = gather.inputs;
  Matrix transposed{};
  for (std::size_t i = 0; i < inputs; ++i) {
    for (std::size_t o = 0; o < outputs; ++o) transposed[o * inputs + i] = matrix[i * outputs + o];
  }
  const Gather rows = Gather::rows(kRun, outputs);
  const Kernels& kernels = kernels_for(inputs);
  for_each_run(*this, kRun, [&](std::size_t, Groups groups, std::size_t first) {
    alignas(64) double found[kRun * kMaxEntries];
    kernels.forward(rows, {0, groups.count}, transposed.data(), after + first * outputs, found, false);
    std::size_t start = groups.start;
    if (adds || groups.count < kLine) {
      for (std::size_t group = 0; group < groups.count; ++group, start = gather.after(start)) {
        for (std::size_t i = 0; i < inputs; ++i) {
          double& entry = before[start + gather.offsets[i]];
          entry = found[group * inputs + i] + (adds ? entry : 0);
        }
      }
      return;
    }
    for (std::size_t group = 0; group < groups.count; group += kLine) {
      double* starts[kLine];
      for (std::size_t r = 0; r < kLine; ++r, start = gather.after(start)) starts[r] = before + start;
      for (std::size_t i = 0; i < inputs; ++i) {
        const std::size_t offset = gather.offsets[i];
        for (std::size_t r = 0; r < kLine; ++r) starts[r][offset] = found[(group + r) * inputs + i];
      }
    }
  });
}

void Contraction::add_products(const double* before, const double* after, double* sums) const {
  constexpr std::size_t kRun = 128;  // it stays in the nearest cache for all the inputs
  const Kernels& kernels = kernels_for(outputs);
  std::vector<Matrix> others(parts_of(*this) - 1);
  for_each_run(*this, kRun, [&](std::size_t part, Groups groups, std::size_t first) {
    kernels.add_products(gather, groups, before, after + first * outputs,
                         part == 0 ? sums : others[part - 1].data());
  });
  for (const Matrix& other : others) {
    for (std::size_t i = 0; i < gather.inputs * outputs; ++i) sums[i] += other[i];
  }
}

}  // namespace qnag::mixed
#endif
