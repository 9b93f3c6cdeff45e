#include "qnag/methods/density_matrix/readouts.h"

#include <algorithm>
#include <utility>

#include "qnag/circuit/channel.h"
#include "qnag/methods/draws.h"

namespace qnag::density {
namespace {

std::uint8_t only(char letter) { return 1U << digit_of(letter); }

std::string_view letters_of(const Output& output) {
  return output.kind == Output::Kind::probabilities ? "IZ" : "IXYZ";
}

bool is_read(const PauliTerm& term) { return term.weight != 0 && !term.pauli.factors.empty(); }

// Each place is repeated for each letter of one more qubit. An idle one is in |0>, where Z is as I.
void extend(const Plan& plan, int qubit, std::string_view letters, std::vector<std::uint32_t>& places) {
  const std::size_t count = places.size();
  for (const char letter : letters.substr(1)) {
    const std::size_t offset = qubit == Output::kIdle ? 0 : plan.offset_of(qubit, letter);
    for (std::size_t i = 0; i < count; ++i) places.push_back(places[i] + offset);
  }
}

// The probabilities of a basis are the Walsh transform of the expectations of all its parts. The transform is
// its own transpose.
void walsh_transform(Vector& numbers) {
  for (std::size_t half = 1; half < numbers.size(); half *= 2) {
    for (std::size_t first = 0; first < numbers.size(); first += 2 * half) {
      for (std::size_t i = first; i < first + half; ++i)
        std::tie(numbers[i], numbers[i + half]) =
            std::pair((numbers[i] + numbers[i + half]) / 2, (numbers[i] - numbers[i + half]) / 2);
    }
  }
}

Vector gathered(std::span<const double> record, std::span<const std::uint32_t> places) {
  Vector numbers(places.size());
  std::ranges::transform(places, numbers.begin(), [&](std::uint32_t place) { return record[place]; });
  return numbers;
}

}  // namespace

ReadLetters letters_for(const Values& wanted, int qubits) {
  ReadLetters read(qubits);
  std::vector<std::size_t> namings(qubits);
  std::size_t terms = 0;
  for (const Observable& readout : wanted.readouts) {
    for (const PauliTerm& term : readout.terms) {
      if (!is_read(term)) continue;
      ++terms;
      for (const auto& [qubit, letter] : term.pauli.factors) {
        read[qubit] |= only(letter);
        ++namings[qubit];
      }
    }
  }
  for (int qubit = 0; qubit < qubits; ++qubit) {
    if (namings[qubit] < terms || terms == 0 || !wanted.outputs.empty()) read[qubit] |= only('I');
  }
  for (const Output& output : wanted.outputs) {
    for (const int qubit : output.qubits) {
      for (const char letter : qubit == Output::kIdle ? "" : letters_of(output)) read[qubit] |= only(letter);
    }
  }
  return read;
}

ReadLetters letters_for(std::span<const Basis> bases, int qubits) {
  ReadLetters read(qubits, only('I'));
  for (const Basis& basis : bases) {
    for (int qubit = 0; qubit < qubits; ++qubit) read[qubit] |= only(basis.letters[qubit]);
  }
  return read;
}

void sample(const Plan& plan, std::span<const double> state, const Basis& basis, std::uint64_t shots,
            Random& random, const TallyShots& tally) {
  std::vector<int> qubits;
  std::vector<std::uint32_t> places = {0};
  for (int qubit = 0; qubit < std::ssize(basis.letters); ++qubit) {
    if (basis.letters[qubit] == 'I') continue;
    qubits.push_back(qubit);
    extend(plan, qubit, std::string{'I', basis.letters[qubit]}, places);
  }
  const auto sample_record = [&](std::size_t record, std::uint64_t own_shots) {
    Vector weights = gathered(state.subspan(record * plan.final_size()), places);
    walsh_transform(weights);
    for (double& weight : weights) weight = std::max(weight, 0.0);
    draw_counts(weights, own_shots, random, [&](Mask drawn, double count) {
      WideMask outcome;
      for_each_bit(drawn, [&](int i) { outcome.flip(qubits[i]); });
      tally(plan.records[record].bits, outcome, count);
    });
  };
  if (plan.records.size() == 1) return sample_record(0, shots);
  Vector traces;
  for (std::size_t first = 0; first < state.size(); first += plan.final_size())
    traces.push_back(std::max(state[first], 0.0));
  draw_counts(traces, shots, random, [&](Mask record, double count) {
    sample_record(record, shots == 0 ? 0 : static_cast<std::uint64_t>(count));
  });
}

Reader::Reader(const Plan& plan, const Values& wanted)
    : record_size_(plan.final_size()), constants_(wanted.readouts.size()) {
  for (std::size_t i = 0; i < wanted.readouts.size(); ++i) {
    for (const PauliTerm& term : wanted.readouts[i].terms) {
      if (is_read(term)) terms_.push_back({i, plan.place_of(term.pauli), term.weight});
      if (!is_read(term)) constants_[i] += term.weight;
    }
  }
  for (const Output& output : wanted.outputs) {
    Table& table = tables_.emplace_back(Table{{0}, output.kind == Output::Kind::probabilities});
    for (const int qubit : output.qubits) extend(plan, qubit, letters_of(output), table.places);
  }
}

void Reader::read(std::span<const double> state, std::span<double> readouts, double* state_values) const {
  std::ranges::copy(constants_, readouts.begin());
  for (; !state.empty(); state = state.subspan(record_size_)) {
    for (const auto& [readout, place, weight] : terms_) readouts[readout] += weight * state[place];
    double* values = state_values;
    for (const Table& table : tables_) {
      Vector numbers = gathered(state, table.places);
      if (table.is_of_outcomes) walsh_transform(numbers);
      for (const double number : numbers) *values++ += number;
    }
  }
}

void Reader::add_adjoint(std::span<const double> cotangents, const double* state_cotangents,
                         std::span<double> adjoint) const {
  for (const auto& [readout, place, weight] : terms_) adjoint[place] += weight * cotangents[readout];
  for (const Table& table : tables_) {
    Vector numbers(state_cotangents, state_cotangents + table.places.size());
    state_cotangents += numbers.size();
    if (table.is_of_outcomes) walsh_transform(numbers);
    for (std::size_t i = 0; i < numbers.size(); ++i) adjoint[table.places[i]] += numbers[i];
  }
  for (std::size_t i = record_size_; i < adjoint.size(); ++i) adjoint[i] = adjoint[i - record_size_];
}

}  // namespace qnag::density
