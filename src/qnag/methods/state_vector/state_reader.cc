#include "qnag/methods/state_vector/state_reader.h"

#include <utility>

#include "qnag/methods/read_amplitudes.h"

namespace qnag {
namespace {

// Bit i is that of qubits[i].
Mask outcome_of(Mask index, std::span<const int> qubits) {
  Mask outcome = 0;
  for (int i = 0; i < std::ssize(qubits); ++i)
    outcome |= qubits[i] != Output::kIdle && (index & bit(qubits[i])) != 0 ? bit(i) : 0;
  return outcome;
}

}  // namespace

struct StateReader::Row {
  const StateReader* reader;
  StoredRows rows;
  std::size_t lane;
  double* values;
  const double* cotangents;  // or null

  [[nodiscard]] std::size_t place(Mask index) const { return rows.place(index) + lane; }
  [[nodiscard]] Amplitude psi(std::size_t at) const { return rows.get(rows.psi, at); }
  void add_to_lambda(std::size_t at, Amplitude part) const {
    rows.set(rows.lambda, at, rows.get(rows.lambda, at) + part);
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    const std::array factors = {reader->phase_, -reader->phase_};
    const Mask origin = reader->origin_;
    const Mask negations = reader->negations_;
    for_each_combination(reader->moves_, 0, [&](Mask stored, Mask moved) {
      visit(place(stored), origin ^ moved, factors[parity(moved & negations) ? 1 : 0]);
    });
  }
};

StateReader::StateReader(std::vector<Output> outputs, const Frame& frame, const Span& support, int qubits)
    : outputs_(std::move(outputs)),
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

void StateReader::read_probabilities(const Output& output, const Row& row) const {
  std::array<Mask, kMaxPackedQubits> moves;  // NOLINT: only the first few are read
  for (std::size_t i = 0; i < moves_.size(); ++i) moves[i] = outcome_of(moves_[i], output.qubits);
  for_each_combination(std::span(moves).first(moves_.size()), outcome_of(origin_, output.qubits),
                       [row](Mask stored, Mask outcome) {
                         const std::size_t at = row.place(stored);
                         const Amplitude amplitude = row.psi(at);
                         row.values[outcome] += std::norm(amplitude);
                         if (row.cotangents != nullptr)
                           row.add_to_lambda(at, row.cotangents[outcome] * amplitude);
                       });
}

void StateReader::read(const StoredRows& rows, const CallData& call) const {
  using Kind = Output::Kind;
  for (std::size_t lane = 0; lane < rows.count; ++lane) {
    std::size_t first = (rows.first - call.first_row + lane) * call.row_stride;
    for (const Output& output : outputs_) {
      const Row row{this, rows, lane, call.values + first,
                    rows.lambda == nullptr ? nullptr : call.cotangents + first};
      if (output.kind == Kind::probabilities) read_probabilities(output, row);
      if (output.kind == Kind::amplitudes) read_amplitudes(row, row.values, row.cotangents);
      if (output.kind == Kind::fidelity) *row.values = read_fidelity(row, *output.target, row.cotangents);
      if (output.is_diagonal_product())
        *row.values = read_diagonal(row, DiagonalProduct(output), row.cotangents);
      if (output.needs_whole_state()) *row.values = read_mean(row, output, qubits_, row.cotangents);
      first += output.width(qubits_);
    }
  }
}

}  // namespace qnag
