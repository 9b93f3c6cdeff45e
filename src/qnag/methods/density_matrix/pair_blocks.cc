#include "qnag/methods/density_matrix/pair_blocks.h"

#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "qnag/circuit/decompose.h"

namespace qnag {
namespace {

constexpr std::size_t kSize = 16;

Pauli pauli_at(std::size_t index) {
  return {(index & 1U) | ((index >> 1U) & 2U), ((index >> 1U) & 1U) | ((index >> 2U) & 2U)};
}
std::size_t index_of(const Pauli& p) {
  return (p.x & 1U) | ((p.z & 1U) << 1U) | ((p.x & 2U) << 1U) | ((p.z & 2U) << 2U);
}

Transfer identity() {
  Transfer matrix{};
  for (std::size_t i = 0; i < kSize; ++i) matrix[i * kSize + i] = 1;
  return matrix;
}

// a b, or with `transposed`, a' b.
Transfer product(const Transfer& a, const Transfer& b, bool transposed = false) {
  Transfer result{};
  for (std::size_t in = 0; in < kSize; ++in) {
    for (std::size_t k = 0; k < kSize; ++k) {
      for (std::size_t out = 0; out < kSize; ++out) {
        result[in * kSize + out] += a[transposed ? out * kSize + k : k * kSize + out] * b[in * kSize + k];
      }
    }
  }
  return result;
}

// A product Q that anticommutes with P becomes cos Q - i sin P Q, and the others are multiplied by `rest`.
// So (cos t, sin t, 1) applies the rotation by t after `matrix`, and (0, 1, 0) its generator.
Transfer turned(const Transfer& matrix, const Pauli& pauli, double cos, double sin, double rest) {
  Transfer result{};
  for (std::size_t from = 0; from < kSize; ++from) {
    const Pauli other = pauli_at(from);
    const bool moves = !other.commutes_with(pauli);
    const double along = !moves ? 0 : product_phase(pauli, other) == 1 ? sin : -sin;
    for (std::size_t at = 0; at < result.size(); at += kSize) {
      result[at + from] += (moves ? cos : rest) * matrix[at + from];
      result[at + index_of(other ^ pauli)] += along * matrix[at + from];
    }
  }
  return result;
}

Transfer rotated(const Transfer& matrix, const Pauli& pauli, double angle) {
  return turned(matrix, pauli, std::cos(angle), std::sin(angle), 1);
}

// Depolarizing shrinks every product that acts on its qubits. Damping shrinks X and Y, and moves Z toward I.
void add_channel(const Event& event, Mask qubits, Transfer& matrix) {
  const double kept = 1 - event.strength;
  for (std::size_t index = 0; index < kSize; ++index) {
    const Pauli pauli = pauli_at(index);
    if (((pauli.x | pauli.z) & qubits) == 0) continue;
    for (std::size_t at = 0; at < matrix.size(); at += kSize) {
      double& entry = matrix[at + index];
      if (event.kind == Event::Kind::depolarize) {
        entry *= kept;
      } else {
        entry = (pauli.x & qubits) != 0
                    ? std::sqrt(kept) * entry
                    : kept * entry + event.strength * matrix[at + index_of(pauli ^ Pauli{0, qubits})];
      }
    }
  }
}

Mask within(const PairBlock& block, Mask qubits) {
  return ((qubits >> block.low) & 1U) | (((qubits >> block.high) & 1U) << 1U);
}

// Each addition joins the last block on its qubits if they share one. Those before a qubit's first block wait
// for it.
class Fuser {
 public:
  using Addition = std::function<void(PairBlock&)>;
  explicit Fuser(int qubits) : last_(qubits), waiting_(qubits) {}

  void add(Mask qubits, const Addition& addition) {
    const int low = std::countr_zero(qubits);
    const int high = static_cast<int>(std::bit_width(qubits)) - 1;
    if (low == high && last_[low] == 0) {
      waiting_[low].push_back(addition);
      return;
    }
    if (last_[low] == 0 || last_[low] != last_[high]) open(low, high);
    addition(blocks_[last_[low] - 1]);
  }

  std::vector<PairBlock> finish() {
    for (int q = 0; q < std::ssize(last_); ++q) {
      const int low = std::min(q, static_cast<int>(last_.size()) - 2);
      if (!waiting_[q].empty()) open(low, low + 1);
    }
    return std::move(blocks_);
  }

 private:
  void open(int low, int high) {
    PairBlock& block = blocks_.emplace_back(PairBlock{.low = low, .high = high, .last = identity()});
    for (const int q : {low, high}) {
      last_[q] = blocks_.size();
      for (const Addition& addition : std::exchange(waiting_[q], {})) addition(block);
    }
  }

  std::vector<PairBlock> blocks_;
  std::vector<std::size_t> last_;  // counted from 1
  std::vector<std::vector<Addition>> waiting_;
};

}  // namespace

Transfer PairBlock::matrix(std::span<const double> inputs) const {
  Transfer so_far = identity();
  for (const Factor& factor : factors)
    so_far = rotated(product(factor.before, so_far), factor.pauli, factor.weight * inputs[factor.input]);
  return product(last, so_far);
}

void PairBlock::add_gradient(std::span<const double> inputs, const Transfer& by_entry,
                             std::span<double> gradient) const {
  std::vector<Transfer> after = {identity()};
  for (const Factor& factor : factors)
    after.push_back(
        rotated(product(factor.before, after.back()), factor.pauli, factor.weight * inputs[factor.input]));
  Transfer adjoint = product(last, by_entry, true);
  for (std::size_t i = factors.size(); i-- > 0;) {
    const Factor& factor = factors[i];
    const Transfer slope = turned(after[i + 1], factor.pauli, 0, 1, 0);
    gradient[factor.input] +=
        factor.weight * std::inner_product(slope.begin(), slope.end(), adjoint.begin(), 0.0);
    adjoint =
        product(factor.before, rotated(adjoint, factor.pauli, -factor.weight * inputs[factor.input]), true);
  }
}

std::vector<PairBlock> fuse_into_pairs(const Circuit& circuit) {
  Fuser fuser(std::max(circuit.qubits, 2));
  auto event = circuit.events.begin();
  for (std::size_t position = 0; position <= circuit.operations.size(); ++position) {
    for (; event != circuit.events.end() && event->position == position; ++event) {
      if (event->is_noise())
        fuser.add(event->qubits.mask(), [event](PairBlock& block) {
          add_channel(*event, within(block, event->qubits.mask()), block.last);
        });
    }
    if (position == circuit.operations.size()) break;
    for (const PauliRotation& rotation : pauli_rotations(circuit.angles, circuit.operations[position])) {
      fuser.add(rotation.pauli.x | rotation.pauli.z, [rotation, &circuit](PairBlock& block) {
        const Pauli pauli{within(block, rotation.pauli.x), within(block, rotation.pauli.z)};
        block.last = rotated(block.last, pauli, rotation.angle.constant);
        for (const auto& [node, weight] : rotation.angle.terms) {
          block.factors.push_back(
              {std::exchange(block.last, identity()), pauli, circuit.angles[node].left, weight});
        }
      });
    }
  }
  return fuser.finish();
}

}  // namespace qnag
