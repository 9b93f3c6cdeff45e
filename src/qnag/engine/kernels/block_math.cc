#include "qnag/engine/kernels/block_math.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qnag/engine/kernels/block_math.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "qnag/engine/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {
namespace {

constexpr std::size_t kWidth = kLanes<double>;

// A matrix as a product reads it: entry (out, in) is at values[out * out_step + in * in_step].
struct Matrix {
  const double* values;
  std::size_t outputs;
  std::size_t inputs;
  std::size_t out_step;
  std::size_t in_step;
  const double* bias;
};

// kOutputs x kVectors sums stay in registers, so that each load serves several multiply-adds.
template <std::size_t kOutputs, std::size_t kVectors>
HWY_INLINE void multiply_patch(const Matrix& matrix, std::size_t out, const double* x, double* y) {
  Vec<double> sums[kOutputs][kVectors];
  HWY_UNROLL(8)
  for (std::size_t k = 0; k < kOutputs * kVectors; ++k) {
    sums[k / kVectors][k % kVectors] =
        splat<double>(matrix.bias != nullptr ? matrix.bias[out + k / kVectors] : 0);
  }
  const double* weight = matrix.values + out * matrix.out_step;
  for (std::size_t in = 0; in < matrix.inputs; ++in, weight += matrix.in_step, x += kBlockRows) {
    HWY_UNROLL(8)
    for (std::size_t k = 0; k < kOutputs * kVectors; ++k) {
      auto& sum = sums[k / kVectors][k % kVectors];
      sum = hn::MulAdd(splat<double>(weight[k / kVectors * matrix.out_step]), load(x + k % kVectors * kWidth),
                       sum);
    }
  }
  HWY_UNROLL(8)
  for (std::size_t k = 0; k < kOutputs * kVectors; ++k) {
    store(sums[k / kVectors][k % kVectors], y + (out + k / kVectors) * kBlockRows + k % kVectors * kWidth);
  }
}

template <std::size_t kVectors>
HWY_INLINE void multiply_rows(const Matrix& matrix, const double* x, double* y) {
  std::size_t out = 0;
  for (; out + 2 <= matrix.outputs; out += 2) multiply_patch<2, kVectors>(matrix, out, x, y);
  if (out < matrix.outputs) multiply_patch<1, kVectors>(matrix, out, x, y);
}

HWY_INLINE void multiply(const Matrix& matrix, const double* x, RowRange rows, double* y) {
  std::size_t row = rows.first / kWidth * kWidth;
  for (; row + 4 * kWidth <= rows.end; row += 4 * kWidth) multiply_rows<4>(matrix, x + row, y + row);
  for (; row < rows.end; row += kWidth) multiply_rows<1>(matrix, x + row, y + row);
}

void forward(const Linear& layer, const double* weights, const double* x, RowRange rows, double* y) {
  multiply({weights, layer.outputs, layer.inputs, 1, layer.outputs,
            layer.has_bias ? weights + layer.weights() : nullptr},
           x, rows, y);
}

void backward(const Linear& layer, const double* weights, const double* dy, RowRange rows, double* dx) {
  multiply({weights, layer.inputs, layer.outputs, layer.outputs, 1, nullptr}, dy, rows, dx);
}

void add_gradient(const Linear& layer, const double* x, const double* dy, double* gradient) {
  constexpr std::size_t kVectors = kBlockRows / kWidth;
  const std::size_t inputs = layer.inputs;
  const std::size_t outputs = layer.outputs;
  for (std::size_t out = 0; out < outputs; ++out) {
    Vec<double> slopes[kVectors];
    auto total = splat<double>(0);
    HWY_UNROLL(8)
    for (std::size_t v = 0; v < kVectors; ++v) total += slopes[v] = load(dy + out * kBlockRows + v * kWidth);
    if (layer.has_bias) gradient[inputs * outputs + out] += lane_sum<double>(total);
    for (std::size_t in = 0; in < inputs; ++in) {
      const double* const row = x + in * kBlockRows;
      auto even = slopes[0] * load(row);
      auto odd = slopes[1] * load(row + kWidth);
      HWY_UNROLL(8)
      for (std::size_t v = 2; v < kVectors; v += 2) {
        even = hn::MulAdd(slopes[v], load(row + v * kWidth), even);
        odd = hn::MulAdd(slopes[v + 1], load(row + (v + 1) * kWidth), odd);
      }
      gradient[in * outputs + out] += lane_sum<double>(even + odd);
    }
  }
}

void softmax(std::size_t classes, const double* scores, RowRange rows, double* probabilities,
             double* log_sums) {
  const Tag<double> d;
  const std::size_t end = classes * kBlockRows;
  for (std::size_t row = rows.first / kWidth * kWidth; row < rows.end; row += kWidth) {
    auto highest = load(scores + row);
    for (std::size_t at = row; at < end; at += kBlockRows) highest = hn::Max(highest, load(scores + at));
    auto sum = splat<double>(0);
    for (std::size_t at = row; at < end; at += kBlockRows) {
      const auto weight = hn::Exp(d, hn::Max(load(scores + at) - highest, splat<double>(-700)));
      store(weight, probabilities + at);
      sum += weight;
    }
    const auto share = splat<double>(1) / sum;
    for (std::size_t at = row; at < end; at += kBlockRows)
      store(load(probabilities + at) * share, probabilities + at);
    store(highest + hn::Log(d, sum), log_sums + row);
  }
}

const BlockMath* find_block_math() {
  static const BlockMath math = {forward, backward, add_gradient, softmax};
  return &math;
}

}  // namespace
}  // namespace qnag::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qnag {

HWY_EXPORT(find_block_math);

const BlockMath& block_math() { return *HWY_DYNAMIC_DISPATCH(find_block_math)(); }

}  // namespace qnag
#endif
