#include "qnag/methods/density_matrix/density_matrix.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "qnag/base/threads.h"
#include "qnag/engine/bit_algebra.h"
#include "qnag/engine/kernels/block_math.h"
#include "qnag/methods/density_matrix/pair_blocks.h"

namespace qnag {
namespace {

constexpr Linear kPair{.inputs = 16, .outputs = 16, .has_bias = false};
using Patch = std::array<double, 16 * kBlockRows>;

std::size_t index_of(const Pauli& pauli) {
  std::size_t index = 0;
  for (int q = 0; bit(q) <= (pauli.x | pauli.z); ++q)
    index |= (((pauli.x >> q) & 1U) | (((pauli.z >> q) & 1U) << 1U)) << (2 * q);
  return index;
}

// The state as 16 entries for a pair's letters, times "rows" for the other qubits' letters, a block at a
// time.
class PairView {
 public:
  PairView(const PairBlock& block, std::size_t size)
      : low_(2 * block.low),
        high_(2 * block.high),
        rows_(std::min(kBlockRows, size / 16)),
        patches_(size / 16 / rows_) {
    for (std::size_t r = 0; r < rows_; ++r) row_offsets_[r] = spread(r);
  }

  [[nodiscard]] std::size_t parts() const { return std::clamp<std::size_t>(patches_ / 16, 1, 64); }

  // Calls work(part, offset of a patch) for every patch.
  template <class Work>
  void for_each(const Work& work) const {
    const std::size_t each = patches_ / parts();
    parallel_for(parts(), [&](std::size_t part, int) {
      for (std::size_t patch = part * each; patch < (part + 1) * each; ++patch)
        work(part, spread(patch * rows_));
    });
  }

  [[nodiscard]] Patch read(const Vector& state, std::size_t offset) const {
    Patch patch;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below, on a hot path
    if (rows_ < kBlockRows) patch.fill(0);
    for (std::size_t i = 0; i < 16; ++i) {
      const double* const entries = &state[offset + letters(i)];
      for (std::size_t r = 0; r < rows_; ++r) patch[i * kBlockRows + r] = entries[row_offsets_[r]];
    }
    return patch;
  }

  void write(const Patch& patch, std::size_t offset, Vector& state) const {
    for (std::size_t i = 0; i < 16; ++i) {
      double* const entries = &state[offset + letters(i)];
      for (std::size_t r = 0; r < rows_; ++r) entries[row_offsets_[r]] = patch[i * kBlockRows + r];
    }
  }

 private:
  [[nodiscard]] std::size_t letters(std::size_t i) const { return ((i % 4) << low_) | ((i / 4) << high_); }
  [[nodiscard]] std::size_t spread(std::size_t row) const {
    for (const int gap : {low_, high_}) row = (row & low_bits(gap)) | ((row >> gap) << (gap + 2));
    return row;
  }

  int low_;
  int high_;
  std::size_t rows_;
  std::size_t patches_;
  std::array<std::size_t, kBlockRows> row_offsets_{};
};

void advance(std::span<const PairBlock> blocks, std::span<const double> inputs, Vector& state) {
  const BlockMath& math = block_math();
  for (const PairBlock& block : blocks) {
    const Transfer matrix = block.matrix(inputs);
    const PairView view(block, state.size());
    view.for_each([&](std::size_t, std::size_t offset) {
      Patch after = view.read(state, offset);
      math.forward(kPair, matrix.data(), Patch(after).data(), {}, after.data());
      view.write(after, offset, state);
    });
  }
}

// Takes `adjoint` back through blocks, given the state before them. Halving keeps log(blocks) states alive.
void go_back(std::span<const PairBlock> blocks, std::span<const double> inputs, const Vector& before,
             Vector& adjoint, Vector& gradient) {
  constexpr std::size_t kStoredBytes = std::size_t{64} << 20U;
  if (blocks.size() > 1) {
    const bool store_all =
        blocks.size() <= std::min<std::size_t>(256, kStoredBytes / (sizeof(double) * before.size()));
    const std::size_t split = store_all ? 1 : blocks.size() / 2;
    {
      Vector middle = before;
      advance(blocks.first(split), inputs, middle);
      go_back(blocks.subspan(split), inputs, middle, adjoint, gradient);
    }
    go_back(blocks.first(split), inputs, before, adjoint, gradient);
    return;
  }
  const BlockMath& math = block_math();
  const Transfer matrix = blocks.front().matrix(inputs);
  const PairView view(blocks.front(), before.size());
  std::vector<Transfer> by_entry(view.parts());
  view.for_each([&](std::size_t part, std::size_t offset) {
    Patch earlier = view.read(before, offset);
    const Patch later = view.read(adjoint, offset);
    math.add_gradient(kPair, earlier.data(), later.data(), by_entry[part].data());
    math.backward(kPair, matrix.data(), later.data(), {}, earlier.data());
    view.write(earlier, offset, adjoint);
  });
  for (std::size_t part = 1; part < by_entry.size(); ++part) add_scaled(by_entry[0], 1, by_entry[part]);
  blocks.front().add_gradient(inputs, by_entry[0], gradient);
}

// |0...0><0...0| has expectation 1 for every product of Z.
void set_zero_state(int qubits, Vector& state) {
  state.assign(bit(2 * qubits), 0);
  for (Mask z = 0; z < bit(qubits); ++z) state[index_of({0, z})] = 1;
}

}  // namespace

struct DensityMatrix::Program {
  int qubits;
  std::vector<PairBlock> blocks;
};

DensityMatrix::DensityMatrix(const Circuit& circuit)
    : program_(
          std::make_shared<const Program>(Program{std::max(circuit.qubits, 2), fuse_into_pairs(circuit)})) {}

void DensityMatrix::evolve(std::span<const double> inputs) {
  set_zero_state(program_->qubits, state_);
  advance(program_->blocks, inputs, state_);
}

double DensityMatrix::expectation(const Pauli& pauli) const { return state_[index_of(pauli)]; }

// The probabilities are the Walsh transform of the expectations of all parts of the basis.
void DensityMatrix::sample(const Pauli& basis, std::uint64_t shots, Random& random,
                           const Tally& tally) const {
  std::vector<Mask> qubits;
  for (Mask rest = basis.x | basis.z; rest != 0; rest &= rest - 1) qubits.push_back(rest & -rest);
  Vector weights(std::size_t{1} << qubits.size());
  for (Mask part = 0; part < weights.size(); ++part)
    weights[part] = expectation({basis.x & combine(qubits, part), basis.z & combine(qubits, part)});
  for (std::size_t half = 1; half < weights.size(); half *= 2) {
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if ((i & half) == 0)
        std::tie(weights[i], weights[i + half]) =
            std::pair((weights[i] + weights[i + half]) / 2, (weights[i] - weights[i + half]) / 2);
    }
  }
  for (double& weight : weights) weight = std::max(weight, 0.0);
  draw_counts(weights, shots, random,
              [&](Mask outcome, double count) { tally(combine(qubits, outcome), count); });
}

Vector DensityMatrix::gradient(std::span<const double> inputs, const PauliSum& observable) const {
  Vector start;
  set_zero_state(program_->qubits, start);
  Vector adjoint(start.size());
  for (const PackedTerm& term : observable.terms) adjoint[index_of(term.pauli)] += term.weight;
  Vector gradient(inputs.size());
  if (!program_->blocks.empty()) go_back(program_->blocks, inputs, start, adjoint, gradient);
  return gradient;
}

}  // namespace qnag
