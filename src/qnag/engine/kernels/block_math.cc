#include "qnag/engine/kernels/block_math.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qnag/engine/kernels/block_math.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "qnag/engine/kernels/simd-inl.h"
#include "qnag/engine/kernels/transfer-inl.h"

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
  HWY_UNROLL(12)
  for (std::size_t k = 0; k < kOutputs * kVectors; ++k) {
    sums[k / kVectors][k % kVectors] =
        splat<double>(matrix.bias != nullptr ? matrix.bias[out + k / kVectors] : 0);
  }
  const double* weight = matrix.values + out * matrix.out_step;
  for (std::size_t in = 0; in < matrix.inputs; ++in, weight += matrix.in_step, x += kBlockRows) {
    HWY_UNROLL(12)
    for (std::size_t k = 0; k < kOutputs * kVectors; ++k) {
      auto& sum = sums[k / kVectors][k % kVectors];
      sum = hn::MulAdd(splat<double>(weight[k / kVectors * matrix.out_step]), load(x + k % kVectors * kWidth),
                       sum);
    }
  }
  HWY_UNROLL(12)
  for (std::size_t k = 0; k < kOutputs * kVectors; ++k) {
    store(sums[k / kVectors][k % kVectors], y + (out + k / kVectors) * kBlockRows + k % kVectors * kWidth);
  }
}

template <std::size_t kVectors>
HWY_INLINE void multiply_rows(const Matrix& matrix, const double* x, double* y) {
  std::size_t out = 0;
  for (; out + 3 <= matrix.outputs; out += 3) multiply_patch<3, kVectors>(matrix, out, x, y);
  if (out + 2 == matrix.outputs) multiply_patch<2, kVectors>(matrix, out, x, y);
  if (out + 1 == matrix.outputs) multiply_patch<1, kVectors>(matrix, out, x, y);
}

HWY_INLINE void multiply(const Matrix& matrix, const double* x, RowRange rows, double* y) {
  std::size_t row = rows.first / kWidth * kWidth;
  for (; row + 4 * kWidth <= rows.end; row += 4 * kWidth) multiply_rows<4>(matrix, x + row, y + row);
  for (; row < rows.end; row += kWidth) multiply_rows<1>(matrix, x + row, y + row);
}

void gather(const double* const* rows, std::size_t width, double* block) {
  for (std::size_t r = 0; r < kBlockRows; r += kWidth) {
    std::size_t i = 0;
    for (; i + kWidth <= width; i += kWidth) {
      Vec<double> square[kWidth];
      for (std::size_t k = 0; k < kWidth; ++k) square[k] = load(rows[r + k] + i);
      transpose<double>(square);
      for (std::size_t k = 0; k < kWidth; ++k) store(square[k], block + (i + k) * kBlockRows + r);
    }
    for (; i < width; ++i) {
      for (std::size_t k = 0; k < kWidth; ++k) block[i * kBlockRows + r + k] = rows[r + k][i];
    }
  }
}

void forward(const Linear& layer, const double* weights, const double* x, RowRange rows, double* y) {
  multiply({weights, layer.outputs, layer.inputs, 1, layer.outputs,
            layer.has_bias ? weights + layer.weights() : nullptr},
           x, rows, y);
}

void backward(const Linear& layer, const double* weights, const double* dy, RowRange rows, double* dx) {
  multiply({weights, layer.inputs, layer.outputs, layer.outputs, 1, nullptr}, dy, rows, dx);
}

// kInputs x kOutputs sums over the block's rows.
template <std::size_t kInputs, std::size_t kOutputs>
HWY_INLINE void add_gradient_patch(const double* x, const double* dy, std::size_t outputs, double* gradient) {
  Vec<double> sums[kInputs][kOutputs];
  for (auto& of_input : sums) {
    for (Vec<double>& sum : of_input) sum = splat<double>(0);
  }
  HWY_UNROLL(1)
  for (std::size_t row = 0; row < kBlockRows; row += kWidth) {
    Vec<double> inputs[kInputs];
    for (std::size_t i = 0; i < kInputs; ++i) inputs[i] = load(x + i * kBlockRows + row);
    for (std::size_t o = 0; o < kOutputs; ++o) {
      const auto slope = load(dy + o * kBlockRows + row);
      for (std::size_t i = 0; i < kInputs; ++i) sums[i][o] = hn::MulAdd(inputs[i], slope, sums[i][o]);
    }
  }
  for (std::size_t i = 0; i < kInputs; ++i) {
    if constexpr (kOutputs == kWidth) {  // a transpose adds up the lanes of all the sums at once
      transpose<double>(sums[i]);
      for (std::size_t o = 1; o < kOutputs; ++o) sums[i][0] += sums[i][o];
      add_to(gradient + i * outputs, sums[i][0]);
      continue;
    }
    for (std::size_t o = 0; o < kOutputs; ++o) gradient[i * outputs + o] += lane_sum<double>(sums[i][o]);
  }
}

template <std::size_t kInputs>
HWY_INLINE void add_gradient_rows(const double* x, const double* dy, std::size_t outputs, double* gradient) {
  std::size_t out = 0;
  for (; out + 4 <= outputs; out += 4)
    add_gradient_patch<kInputs, 4>(x, dy + out * kBlockRows, outputs, gradient + out);
  for (; out < outputs; ++out)
    add_gradient_patch<kInputs, 1>(x, dy + out * kBlockRows, outputs, gradient + out);
}

void add_gradient(const Linear& layer, const double* x, const double* dy, double* gradient) {
  const std::size_t outputs = layer.outputs;
  std::size_t in = 0;
  for (; in + 3 <= layer.inputs; in += 3)
    add_gradient_rows<3>(x + in * kBlockRows, dy, outputs, gradient + in * outputs);
  for (; in < layer.inputs; ++in)
    add_gradient_rows<1>(x + in * kBlockRows, dy, outputs, gradient + in * outputs);
  if (!layer.has_bias) return;
  alignas(64) double ones[kBlockRows];
  std::ranges::fill(ones, 1);
  add_gradient_rows<1>(ones, dy, outputs, gradient + layer.weights());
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

// tanh(x) = 1 - 2 / (exp(2 x) + 1), which is 1 to the last bit well before x = 20.
void hyperbolic_tangent(std::size_t units, const double* x, double* y) {
  const Tag<double> d;
  const auto one = splat<double>(1);
  for (std::size_t at = 0; at < units * kBlockRows; at += kWidth) {
    const auto held = hn::Min(hn::Max(load(x + at), splat<double>(-20)), splat<double>(20));
    store(one - (one + one) / (hn::Exp(d, held + held) + one), y + at);
  }
}

const BlockMath* find_block_math() {
  static const BlockMath math = {gather, forward, backward, add_gradient, softmax, hyperbolic_tangent};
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
