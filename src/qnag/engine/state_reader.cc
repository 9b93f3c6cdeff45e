#include "qnag/engine/state_reader.h"

#include <cmath>
#include <utility>

#include "qnag/base/memory.h"

namespace qnag {
namespace {

// Bit i is that of qubits[i].
Mask outcome_of(Mask index, std::span<const int> qubits) {
  Mask outcome = 0;
  for (int i = 0; i < std::ssize(qubits); ++i)
    outcome |= qubits[i] != StateReadout::kIdle && (index & bit(qubits[i])) != 0 ? bit(i) : 0;
  return outcome;
}

// Each row of a Hermitian matrix is a conjugated column, so an amplitude of 0 costs nothing.
Amplitudes apply_matrix(const SparseMatrix& matrix, std::span<const int> qubits, const Amplitudes& state) {
  std::vector<Mask> flips;
  for (const int qubit : qubits) flips.push_back(bit(qubit));
  std::vector<Mask> indices;
  for_each_combination(flips, 0, [&](Mask, Mask index) { indices.push_back(index); });
  const Mask own = indices.back();
  Amplitudes applied(state.size());
  for (Mask others = 0; others < state.size(); others = ((others | own) + 1) & ~own) {
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const Amplitude amplitude = state[others | indices[i]];
      if (amplitude == 0.0) continue;
      for (std::int64_t at = matrix.row_starts[i]; at < matrix.row_starts[i + 1]; ++at)
        applied[others | indices[matrix.columns[at]]] += std::conj(matrix.entries[at]) * amplitude;
    }
  }
  return applied;
}

}  // namespace

struct StateReader::Row {
  StoredRows rows;
  std::size_t lane;
  double* values;
  const double* cotangents;  // or null

  [[nodiscard]] std::size_t place(Mask index) const { return rows.place(index) + lane; }
  [[nodiscard]] Amplitude psi(std::size_t at) const { return rows.get(rows.psi, at); }
  void add_to_lambda(std::size_t at, Amplitude part) const {
    rows.set(rows.lambda, at, rows.get(rows.lambda, at) + part);
  }
};

StateReader::StateReader(std::vector<StateReadout> readouts, const Frame& frame, const Span& support,
                         int qubits)
    : readouts_(std::move(readouts)),
      qubits_(qubits),
      moves_(support.dimension()),
      phase_(frame.phase_of_zero()) {
  for (int q = 0; q < qubits; ++q) {
    const PhasedPauli z = frame.image(Pauli::on('Z', q));
    origin_ |= z.phase == 0 ? 0 : bit(q);
    negations_ |= frame.image(Pauli::on('X', q)).phase == 0 ? 0 : bit(q);
    for (std::size_t i = 0; i < moves_.size(); ++i)
      moves_[i] |= parity(z.pauli.z & support.basis()[i]) ? bit(q) : 0;
  }
}

template <class Visit>
void StateReader::for_each_amplitude(const Row& row, const Visit& visit) const {
  const std::array factors = {phase_, -phase_};
  for_each_combination(moves_, 0, [&](Mask stored, Mask moved) {
    visit(row.place(stored), origin_ ^ moved, factors[parity(moved & negations_) ? 1 : 0]);
  });
}

void StateReader::read_probabilities(const StateReadout& readout, const Row& row) const {
  std::array<Mask, kMostPackedQubits> moves;  // NOLINT: only the first few are read
  for (std::size_t i = 0; i < moves_.size(); ++i) moves[i] = outcome_of(moves_[i], readout.qubits);
  for_each_combination(std::span(moves).first(moves_.size()), outcome_of(origin_, readout.qubits),
                       [row](Mask stored, Mask outcome) {
                         const std::size_t at = row.place(stored);
                         const Amplitude amplitude = row.psi(at);
                         row.values[outcome] += std::norm(amplitude);
                         if (row.cotangents != nullptr)
                           row.add_to_lambda(at, row.cotangents[outcome] * amplitude);
                       });
}

void StateReader::read_amplitudes(const Row& row) const {
  for_each_amplitude(row, [row](std::size_t at, Mask index, Amplitude factor) {
    const Amplitude amplitude = factor * row.psi(at);
    row.values[2 * index] = amplitude.real();
    row.values[2 * index + 1] = amplitude.imag();
    if (row.cotangents == nullptr) return;
    const Amplitude cotangent(row.cotangents[2 * index], row.cotangents[2 * index + 1]);
    row.add_to_lambda(at, 0.5 * std::conj(factor) * cotangent);
  });
}

void StateReader::read_fidelity(const Amplitudes& target, const Row& row) const {
  Amplitude overlap = 0;
  for_each_amplitude(row, [&](std::size_t at, Mask index, Amplitude factor) {
    overlap += std::conj(target[index]) * (factor * row.psi(at));
  });
  *row.values = std::norm(overlap);
  if (row.cotangents == nullptr) return;
  overlap *= *row.cotangents;
  for_each_amplitude(row, [&](std::size_t at, Mask index, Amplitude factor) {
    row.add_to_lambda(at, overlap * std::conj(factor) * target[index]);
  });
}

void StateReader::read_matrix(const StateReadout& readout, const Row& row) const {
  require_memory(std::ldexp(4 * sizeof(Amplitude), qubits_), "the expectation of a matrix");
  Amplitudes state(bit(qubits_));
  for_each_amplitude(
      row, [&](std::size_t at, Mask index, Amplitude factor) { state[index] = factor * row.psi(at); });
  const Amplitudes applied = apply_matrix(*readout.matrix, readout.qubits, state);
  for_each_amplitude(row, [&](std::size_t at, Mask index, Amplitude factor) {
    *row.values += std::real(std::conj(state[index]) * applied[index]);
    if (row.cotangents != nullptr)
      row.add_to_lambda(at, *row.cotangents * std::conj(factor) * applied[index]);
  });
}

void StateReader::read(const StoredRows& rows, const CallData& call) const {
  using Kind = StateReadout::Kind;
  for (std::size_t lane = 0; lane < rows.count; ++lane) {
    std::size_t first = (rows.first + lane) * call.row_stride;
    for (const StateReadout& readout : readouts_) {
      const Row row{rows, lane, call.values + first,
                    rows.lambda == nullptr ? nullptr : call.cotangents + first};
      if (readout.kind == Kind::probabilities) read_probabilities(readout, row);
      if (readout.kind == Kind::amplitudes) read_amplitudes(row);
      if (readout.kind == Kind::fidelity) read_fidelity(*readout.target, row);
      if (readout.kind == Kind::matrix) read_matrix(readout, row);
      first += readout.width(qubits_);
    }
  }
}

}  // namespace qnag
