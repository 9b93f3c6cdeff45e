#pragma once

#include <functional>
#include <map>
#include <utility>

#include "qnag/circuit/composite.h"
#include "qnag/circuit/noise.h"
#include "qnag/circuit/readout_errors.h"
#include "support/dense.h"
#include "support/random_circuits.h"

namespace qnag::test {

using Kraus = std::vector<KrausOperator>;

// The columns of a random isometry, cut into operators. The first is near the identity.
inline Kraus random_kraus(Random& random, std::size_t size) {
  constexpr std::size_t kCount = 2;
  std::vector<Amplitudes> columns(size, Amplitudes(kCount * size));
  for (std::size_t c = 0; c < size; ++c) {
    Amplitudes& column = columns[c];
    for (Amplitude& entry : column) entry = {random.normal() / 5, random.normal() / 5};
    column[c] += 1;
    for (std::size_t earlier = 0; earlier <= c; ++earlier) {
      Amplitude overlap = 0;
      for (std::size_t i = 0; i < column.size(); ++i) overlap += std::conj(columns[earlier][i]) * column[i];
      for (std::size_t i = 0; i < column.size(); ++i)
        column[i] = earlier < c ? column[i] - overlap * columns[earlier][i] : column[i] / std::sqrt(overlap);
    }
  }
  Kraus operators(kCount);
  for (std::size_t row = 0; row < kCount * size; ++row) {
    for (const Amplitudes& column : columns) operators[row / size].push_back(column[row]);
  }
  return operators;
}

/// A random circuit of three inputs and two bits, with the Kraus operators of its channels.
struct NoisyCase {
  Circuit circuit;
  std::map<const Channel*, Kraus> operators;
  Noise noise;  // only readout errors

  struct Shape {
    int channels = 0;
    int dynamic_events = 0;
    bool misreads = false;
    bool conserves = false;  ///< the gates keep the number of ones
    int items = 25;
  };

  NoisyCase(Random& random, int qubits, Shape shape) : circuit(qubits), left_(shape) {
    circuit.registers = {{"c", 2}};
    for (int i = 0; i < 3; ++i) circuit.add_input("");
    for (int qubit = 0; qubit < qubits && shape.misreads; ++qubit)
      noise.qubits[qubit].readout_error = {random.uniform(0, 0.1), random.uniform(0, 0.3)};
    for (int qubit = 0; qubit < qubits && shape.conserves; qubit += 2) circuit.add("x", {qubit});
    add_items(random, shape.items, 0);
    for (int qubit = 0; qubit < qubits; ++qubit)
      circuit.add(shape.conserves ? "p" : "rx", {qubit}, {circuit.angles.variable(0)});
  }

  void add_channel(Random& random, const FewQubits& on) {
    const Kraus kraus = random_kraus(random, bit(static_cast<int>(on.size())));
    circuit.add_channel(std::make_shared<const Channel>(from_kraus(kraus)), on);
    operators[circuit.events.back().channel.get()] = kraus;
  }

  // Calls visit(bits, unnormalized state) at the end of each history.
  using Visit = std::function<void(const std::string&, const Amplitudes&)>;
  void for_each_history(std::span<const double> point, const Visit& visit) const {
    follow(point, 0, 0, "00", zero_state(circuit.qubits), visit);
  }

  [[nodiscard]] double value(std::span<const double> point, const Observable& observable) const {
    ReadoutErrors readout_errors;
    for (const auto& [qubit, own] : noise.qubits) readout_errors.set(qubit, own.readout_error);
    const PauliSum sum = pack(as_misread(observable, readout_errors));
    double total = 0;
    for_each_history(
        point, [&](const std::string&, const Amplitudes& state) { total += dense_expectation(state, sum); });
    return total;
  }

 private:
  void add_items(Random& random, int count, int depth) {
    for (int i = 0; i < count; ++i) {
      const int a = static_cast<int>(random.below(circuit.qubits));
      const int b = (a + 1 + static_cast<int>(random.below(circuit.qubits - 1))) % circuit.qubits;
      const Expr angle = circuit.angles.variable(random.below(3));
      const std::size_t kind = random.below(9);
      if (kind == 0 && left_.channels-- > 0) {
        add_channel(random, random.below(2) == 0 ? FewQubits{a} : FewQubits{a, b});
      } else if (kind <= 2 && left_.dynamic_events-- > 0) {
        const bool resets = random.below(3) == 0;
        circuit.add_event(resets ? Event::Kind::reset : Event::Kind::measure, {a}).bit =
            resets ? -1 : static_cast<int>(random.below(2));
      } else if (kind == 3 && depth < 2 && !is_static(circuit)) {
        add_condition(random, depth);
      } else if (left_.conserves) {
        if (kind % 2 == 0) circuit.add("cp", {a, b}, {circuit.angles.multiply(angle, angle)});
        if (kind % 2 == 1) append_excitation(circuit, {{a}, {b}}, angle);
      } else if (kind <= 6) {
        circuit.add("u", {a},
                    {angle, circuit.angles.constant(random.normal()), circuit.angles.multiply(angle, angle)});
      } else {
        kind == 7 ? circuit.add("cx", {a, b}) : circuit.add("cry", {a, b}, {angle});
      }
    }
  }

  void add_condition(Random& random, int depth) {
    const auto test = [&] {
      const int first = static_cast<int>(random.below(2));
      const int width = first == 0 ? 1 + static_cast<int>(random.below(2)) : 1;
      return Condition{first, width, random.below(bit(width)), random.below(2) == 0};
    };
    std::size_t skip = circuit.begin_skip(
        random.below(4) == 0 ? Condition{.join = Condition::Join::any, .parts = {test(), test()}} : test());
    add_items(random, 3, depth + 1);
    if (random.below(2) == 0) {
      circuit.end_skip(std::exchange(skip, circuit.begin_skip({})));
      add_items(random, 2, depth + 1);
    }
    circuit.end_skip(skip);
  }

  void follow(std::span<const double> point, std::size_t position, std::size_t index, const std::string& bits,
              Amplitudes state, const Visit& visit) const {
    const bool is_last = index == circuit.events.size();
    while (position < (is_last ? circuit.operations.size() : circuit.events[index].position))
      apply_dense(circuit, circuit.operations[position++], point, state);
    if (is_last) return visit(bits, state);
    const Event& event = circuit.events[index];
    if (event.is_skip()) {
      const bool goes_on = event.kind == Event::Kind::skip_unless && event.condition.holds(bits);
      return follow(point, goes_on ? position : event.skip_to_position,
                    goes_on ? index + 1 : event.skip_to_event, bits, state, visit);
    }
    const auto go = [&](const KrausOperator& kraus, char report) {
      Amplitudes after = state;
      apply_matrix(kraus, std::vector(event.qubits.begin(), event.qubits.end()), {}, after);
      std::string written = bits;
      if (event.bit >= 0) written[event.bit] = report;
      if (std::ranges::any_of(after, [](Amplitude each) { return each != 0.0; }))
        follow(point, position, index + 1, written, after, visit);
    };
    if (event.kind != Event::Kind::measure) {
      for (const KrausOperator& kraus :
           event.is_noise() ? operators.at(event.channel.get()) : Kraus{{1, 0, 0, 0}, {0, 1, 0, 0}})
        go(kraus, 0);
      return;
    }
    const auto [of_zero, of_one] = noise.of(event.qubits.front()).readout_error;
    go({std::sqrt(1 - of_zero), 0, 0, 0}, '0');
    go({std::sqrt(of_zero), 0, 0, 0}, '1');
    go({0, 0, 0, std::sqrt(of_one)}, '0');
    go({0, 0, 0, std::sqrt(1 - of_one)}, '1');
  }

  Shape left_;
};

}  // namespace qnag::test
