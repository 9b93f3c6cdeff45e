#include "qnag/numerics/block_math.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qnag/numerics/block_math.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "qnag/numerics/simd-inl.h"
#include "qnag/numerics/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qnag::HWY_NAMESPACE {
namespace {

constexpr std::size_t kWidth = kLanes<double>;

// A patch of this many times four sums stays in registers.
constexpr std::size_t kPatch = kVectorRegisters == 32 ? 6 : 3;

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
  HWY_UNROLL(24)
  for (std::size_t k = 0; k < kOutputs * kVectors; ++k) {
    sums[k / kVectors][k % kVectors] =
        splat<double>(matrix.bias != nullptr ? matrix.bias[out + k / kVectors] : 0);
  }
  const double* weight = matrix.values + out * matrix.out_step;
  for (std::size_t in = 0; in < matrix.inputs; ++in, weight += matrix.in_step, x += kBlockRows) {
    HWY_UNROLL(24)
    for (std::size_t k = 0; k < kOutputs * kVectors; ++k) {
      auto& sum = sums[k / kVectors][k % kVectors];
      sum = hn::MulAdd(splat<double>(weight[k / kVectors * matrix.out_step]), load(x + k % kVectors * kWidth),
                       sum);
    }
  }
  HWY_UNROLL(24)
  for (std::size_t k = 0; k < kOutputs * kVectors; ++k) {
    store(sums[k / kVectors][k % kVectors], y + (out + k / kVectors) * kBlockRows + k % kVectors * kWidth);
  }
}

template <std::size_t kVectors>
HWY_INLINE void multiply_rows(const Matrix& matrix, const double* x, double* y) {
  std::size_t out = 0;
  for (; out + kPatch <= matrix.outputs; out += kPatch) multiply_patch<kPatch, kVectors>(matrix, out, x, y);
  for (; out + 2 <= matrix.outputs; out += 2) multiply_patch<2, kVectors>(matrix, out, x, y);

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

// kInputs x kOutputs sums of products, over a block's rows unless the last two say otherwise.
template <std::size_t kInputs, std::size_t kOutputs>
HWY_INLINE void add_gradient_patch(const double* x, const double* dy, std::size_t outputs, double* gradient,
                                   std::size_t length = kBlockRows, std::size_t stride = kBlockRows) {
  constexpr std::size_t kPadded = (kInputs * kOutputs + kWidth - 1) / kWidth * kWidth;
  Vec<double> sums[kPadded];
  for (Vec<double>& sum : sums) sum = splat<double>(0);
  HWY_UNROLL(1)
  for (std::size_t row = 0; row < length; row += kWidth) {
    HWY_UNROLL(24)
    for (std::size_t k = 0; k < kInputs * kOutputs; ++k)
      sums[k] =
          hn::MulAdd(load(x + k / kOutputs * stride + row), load(dy + k % kOutputs * stride + row), sums[k]);
  }
  double totals[kPadded];
  HWY_UNROLL(24)
  for (std::size_t k = 0; k < kPadded; k += kWidth) store(sum_each<double>(sums + k), totals + k);
  const hn::CappedTag<double, kOutputs> part;
  for (std::size_t i = 0; i < kInputs; ++i, gradient += outputs) {
    for (std::size_t o = 0; o < kOutputs; o += hn::MaxLanes(part))
      hn::StoreU(hn::LoadU(part, gradient + o) + hn::LoadU(part, totals + i * kOutputs + o), part,
                 gradient + o);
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
  for (; in + kPatch <= layer.inputs; in += kPatch)
    add_gradient_rows<kPatch>(x + in * kBlockRows, dy, outputs, gradient + in * outputs);
  for (; in + 2 <= layer.inputs; in += 2)
    add_gradient_rows<2>(x + in * kBlockRows, dy, outputs, gradient + in * outputs);
  for (; in < layer.inputs; ++in)
    add_gradient_rows<1>(x + in * kBlockRows, dy, outputs, gradient + in * outputs);
  if (!layer.has_bias) return;
  alignas(64) double ones[kBlockRows];
  std::ranges::fill(ones, 1);
  add_gradient_rows<1>(ones, dy, outputs, gradient + layer.weights());
}

void cross_entropy(const ClassBlock& block, RowRange rows) {
  const auto [classes, scores, targets, weights, probabilities, losses, slopes] = block;
  const Tag<double> d;
  const std::size_t end = classes * kBlockRows;
  for (std::size_t row = rows.first / kWidth * kWidth; row < rows.end; row += kWidth) {
    auto highest = load(scores + row);
    for (std::size_t at = row; at < end; at += kBlockRows) highest = hn::Max(highest, load(scores + at));
    auto sum = splat<double>(0);
    for (std::size_t at = row; at < end; at += kBlockRows) {
      const auto power = hn::Exp(d, hn::Max(load(scores + at) - highest, splat<double>(-700)));
      store(power, probabilities + at);
      sum += power;
    }
    const auto share = splat<double>(1) / sum;
    const auto weight = load(weights + row);
    auto classes_to_target = load(targets + row);
    auto target_score = splat<double>(0);
    for (std::size_t at = row; at < end; at += kBlockRows, classes_to_target -= splat<double>(1)) {
      const auto is_target = classes_to_target == splat<double>(0);
      const auto probability = load(probabilities + at) * share;
      store(probability, probabilities + at);
      store(hn::MulSub(weight, probability, hn::IfThenElseZero(is_target, weight)), slopes + at);
      target_score = hn::IfThenElse(is_target, load(scores + at), target_score);
    }
    store(weight * (highest + hn::Log(d, sum) - target_score), losses + row);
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

void add_lanes(const double* vectors, std::size_t length, const double* weights, double* const* rows) {
  const auto by_lane = load(weights);
  for (std::size_t i = 0; i < length; i += kWidth) {
    Vec<double> square[kWidth];
    for (std::size_t k = 0; k < kWidth; ++k) square[k] = load(vectors + (i + k) * kWidth) * by_lane;
    transpose<double>(square);
    for (std::size_t k = 0; k < kWidth; ++k) add_to(rows[k] + i, square[k]);
  }
}

void add_products(const double* rows, std::size_t stride, std::size_t length, std::size_t count,
                  double* sums) {
  constexpr std::size_t kPiece = 512;  // of four rows, for the nearest cache
  constexpr std::size_t kRows = kVectorRegisters == 32 ? 4 : 2;
  for (std::size_t at = 0; at < length; at += kPiece) {
    for (std::size_t i = 0; i < count; i += kRows) {
      for (std::size_t j = 0; j < i + kRows; j += 4)
        add_gradient_patch<kRows, 4>(rows + i * stride + at, rows + j * stride + at, count,
                                     sums + i * count + j, std::min(kPiece, length - at), stride);
    }
  }
}

const BlockMath* find_block_math() {
  static const BlockMath math = {
      hwy::TargetName(HWY_TARGET), gather,    forward,     backward, add_gradient, cross_entropy,
      hyperbolic_tangent,          add_lanes, add_products};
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
