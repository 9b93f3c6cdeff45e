// Transforms and outputs, against the dense simulator.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "qnag/circuit/composite.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/simulate/circuit_function.h"
#include "qnag/simulate/counts.h"
#include "qnag/stored/circuit_file.h"
#include "support/dense.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

using Kind = Transform::Kind;
constexpr int kInputs = 4;

int below(Random& random, int end) { return static_cast<int>(random.below(end)); }

Vector uniform(Random& random, std::size_t size) {
  Vector values(size);
  for (double& value : values) value = random.uniform(-1, 1);
  return values;
}

std::vector<int> shuffled_qubits(Random& random, int qubits) {
  std::vector<int> all(qubits);
  std::iota(all.begin(), all.end(), 0);
  random.shuffle(all);
  return all;
}

Amplitudes complex_of(std::span<const double> parts) {
  Amplitudes numbers;
  for (std::size_t i = 0; i < parts.size(); i += 2) numbers.emplace_back(parts[i], parts[i + 1]);
  return numbers;
}

Vector parts_of(const Amplitudes& numbers) {
  Vector parts;
  for (const Amplitude number : numbers) parts.insert(parts.end(), {number.real(), number.imag()});
  return parts;
}

Amplitudes random_state(Random& random, int qubits) {
  const Vector parts = uniform(random, bit(qubits + 1));
  return complex_of(scaled(parts, 1 / norm(parts)));
}

// Few gates give matrices full of zeros and equal eigenvalues.
Amplitudes random_unitary(Random& random, int qubits) {
  const Circuit gates = random_circuit(random, {.qubits = qubits, .gates = below(random, 2) == 0 ? 2 : 25});
  const Vector point = random_point(random, kInputs);
  Amplitudes matrix;
  for (Mask row = 0; row < bit(qubits); ++row) {
    Amplitudes state(bit(qubits));
    state[row] = 1;
    for (const Operation& operation : gates.operations) apply_dense(gates, operation, point, state);
    matrix.insert(matrix.end(), state.begin(), state.end());
  }
  return matrix;
}

/// A circuit of every kind of operation. Its arrays are filled in by `with_arrays`.
class Mixture {
 public:
  Mixture(Random& random, int qubits, bool is_general) : random_(random), is_general_(is_general) {
    const Circuit gates = random_circuit(random, {.qubits = qubits, .gates = below(random, 4) == 0 ? 4 : 24});
    circuit = gates;
    circuit.operations.clear();
    std::vector<int> unused = shuffled_qubits(random, qubits);
    for (const Operation& operation : gates.operations) {
      if (!unused.empty() && below(random, 3) == 0) add_load(unused);
      circuit.operations.push_back(operation);
      operation.for_each_qubit([&](int qubit) { std::erase(unused, qubit); });
      if (below(random, 6) != 0) continue;
      add_matrix_or_evolution();
      circuit.operations.back().for_each_qubit([&](int qubit) { std::erase(unused, qubit); });
    }
  }

  [[nodiscard]] Circuit with_arrays(std::span<const Vector> arrays) const {
    Circuit filled = circuit;
    for (Operation& operation : filled.operations) {
      if (!operation.transform || operation.transform->array < 0) continue;
      Transform own = *operation.transform;
      own.entries = std::make_shared<const Amplitudes>(complex_of(arrays[own.array]));
      operation.transform = std::make_shared<const Transform>(own);
    }
    return filled;
  }

  Circuit circuit;

 private:
  std::vector<Expr> angles(std::size_t count) {
    ExprGraph& graph = circuit.angles;
    std::vector<Expr> made;
    while (made.size() < count) {
      const Expr input = graph.variable(below(random_, kInputs));
      made.push_back(graph.add(below(random_, 2) == 0 ? input : graph.call("sin", input),
                               graph.constant(random_.uniform(0, 1))));
    }
    return made;
  }

  void add_load(std::vector<int>& unused) {
    const int count = 1 + below(random_, std::min<int>(4, std::ssize(unused)));
    Transform load{Kind::load, {unused.end() - count, unused.end()}};
    unused.resize(unused.size() - count);
    const int source = is_general_ ? below(random_, 3) : 0;
    if (source == 0) load.entries = std::make_shared<const Amplitudes>(random_state(random_, count));
    if (source == 1) load.angles = angles(bit(count));
    if (source == 2) load.array = arrays_++;
    append_transform(circuit, load);
  }

  void add_matrix_or_evolution() {
    std::vector<int> qubits = shuffled_qubits(random_, circuit.qubits);
    Controls controls;
    for (; qubits.size() > 1 && below(random_, 3) == 0; qubits.pop_back())
      controls.push_back({qubits.back(), below(random_, 2) == 0});
    const int count = 1 + below(random_, std::min<int>(4, std::ssize(qubits)));
    qubits.resize(count);
    Transform transform{below(random_, 2) == 0 ? Kind::matrix : Kind::evolution, qubits};
    const bool is_general = is_general_ && below(random_, 2) == 0;
    if (transform.kind == Kind::evolution) {
      transform.generator = std::make_shared<const Observable>(listed(random_observable(random_, count, 3)));
      transform.angles = angles(is_general ? transform.generator->terms.size() : 1);
    } else if (is_general) {
      transform.array = arrays_++;
    } else {
      transform.entries = std::make_shared<const Amplitudes>(random_unitary(random_, count));
    }
    append_transform(circuit, transform, controls);
  }

  Random& random_;
  bool is_general_;
  int arrays_ = 0;
};

Output random_readout(Random& random, int qubits) {
  Output readout{static_cast<Output::Kind>(below(random, 4))};
  if (readout.kind == Output::Kind::fidelity)
    readout.target = std::make_shared<const Amplitudes>(random_state(random, qubits));
  if (readout.kind == Output::Kind::amplitudes || readout.target) return readout;
  readout.qubits = shuffled_qubits(random, qubits);
  readout.qubits.resize(1 + below(random, std::min(qubits, 4)));
  if (readout.kind == Output::Kind::probabilities) return readout;
  const auto size = static_cast<int>(bit(static_cast<int>(readout.qubits.size())));
  const Amplitudes half = complex_of(uniform(random, 2 * bit(2 * static_cast<int>(readout.qubits.size()))));
  SparseMatrix matrix{{0}};
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      matrix.columns.push_back(j);
      matrix.entries.push_back(half[i * size + j] + std::conj(half[j * size + i]));
    }
    matrix.row_starts.push_back(std::ssize(matrix.entries));
  }
  readout.matrix = std::make_shared<const SparseMatrix>(matrix);
  return readout;
}

Vector dense_readout(const Output& readout, const Amplitudes& state) {
  if (readout.kind == Output::Kind::amplitudes) return parts_of(state);
  if (readout.kind == Output::Kind::probabilities) {
    Vector probabilities(bit(static_cast<int>(readout.qubits.size())));
    for (Mask index = 0; index < state.size(); ++index) {
      Mask outcome = 0;
      for (std::size_t i = 0; i < readout.qubits.size(); ++i)
        outcome |= ((index >> readout.qubits[i]) & 1) << i;
      probabilities[outcome] += std::norm(state[index]);
    }
    return probabilities;
  }
  Amplitudes bra = readout.target ? *readout.target : state;
  if (readout.matrix) apply_matrix(readout.matrix->entries, readout.qubits, {}, bra);
  Amplitude overlap = 0;
  for (std::size_t i = 0; i < state.size(); ++i) overlap += std::conj(bra[i]) * state[i];
  return {readout.target ? std::norm(overlap) : overlap.real()};
}

void expect_dense_values_and_gradient(int seed, int qubits, std::size_t rows) {
  Random random(seed, Purpose::probe);
  const Mixture mixture(random, qubits, true);
  std::vector<Observable> readouts;
  std::vector<Output> outputs;
  if (seed % 3 != 0) readouts.push_back(listed(random_observable(random, qubits, 4)));
  while (std::ssize(outputs) < (seed % 3 == 1 ? 0 : 1 + seed % 2))
    outputs.push_back(random_readout(random, qubits));
  CircuitFunction function(mixture.circuit, {1, 2, 1}, readouts, outputs, {});

  std::vector<std::size_t> sizes = {1, 2, 1};
  for (const std::size_t entries : array_sizes(mixture.circuit)) sizes.push_back(2 * entries);
  std::vector<Vector> points;
  std::vector<Vector> directions;
  std::vector<Vector> gradients;
  for (const std::size_t size : sizes) {
    const std::size_t count = (below(random, 2) == 0 ? rows : 1) * size;
    const double scale = size > 2 ? std::pow(size, -0.25) : 1;
    points.push_back(scaled(uniform(random, count), scale));
    directions.push_back(scaled(uniform(random, count), scale));
    gradients.emplace_back(count);
  }
  const auto dense_values = [&](double step) {
    Vector values;
    for (std::size_t row = 0; row < rows; ++row) {
      Vector inputs;
      std::vector<Vector> arrays;
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        const Vector moved = plus_scaled(points[i], step, directions[i]);
        std::ranges::copy(std::span(moved).subspan(row * sizes[i] % moved.size(), sizes[i]),
                          std::back_inserter(i < 3 ? inputs : arrays.emplace_back()));
      }
      const Amplitudes state = dense_state(mixture.with_arrays(arrays), inputs);
      for (const Observable& readout : readouts) values.push_back(dense_expectation(state, pack(readout)));
      for (const Output& readout : outputs)
        std::ranges::copy(dense_readout(readout, state), std::back_inserter(values));
    }
    return values;
  };

  std::vector<CircuitFunction::Operand> operands;
  for (std::size_t i = 0; i < sizes.size(); ++i)
    operands.push_back({points[i], points[i].size() > sizes[i], gradients[i]});
  const Vector expected = dense_values(0);
  const Vector cotangents = uniform(random, expected.size());
  EXPECT_LT(distance(function.run(rows, operands, cotangents), expected), 1e-11);
  EXPECT_LT(distance(function.run(rows, operands), expected), 1e-11);
  double slope = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) slope += dot(gradients[i], directions[i]);
  const auto loss = [&](const Vector& step) { return 10 * dot(cotangents, dense_values(step[0] / 10)); };
  EXPECT_NEAR(slope, numeric_gradient(loss, {0})[0], 1e-8);
}

TEST(Transforms, ValuesAndGradientsAreTheDenseOnes) {
  int seed = 0;
  for_each_vector_target([&] {
    for (const int end = seed + 120; seed < end; ++seed) {
      SCOPED_TRACE(seed);
      const int qubits = 1 + seed / 6 % 10;
      expect_dense_values_and_gradient(seed, qubits,
                                       seed % 5 < 2 || qubits > 7 ? 1 + seed % 2
                                       : qubits > 3               ? 9
                                                                  : 35);
    }
  });
}

TEST(Transforms, SoAreThoseOfAStateOfManyTiles) {
  for (int seed = 0; seed < 3; ++seed) expect_dense_values_and_gradient(seed, 15, 1);
}

TEST(Transforms, TheirGatesAndTheirStoredFormGiveTheSameState) {
  for (int seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, Purpose::probe);
    const Circuit circuit = Mixture(random, 1 + seed % 6, false).circuit;
    const Vector point = random_point(random, kInputs);
    const Vector expected = parts_of(dense_state(circuit, point));
    EXPECT_FALSE(has_transforms(as_gates(circuit)));
    EXPECT_LT(distance(parts_of(dense_state(as_gates(circuit), point)), expected), 1e-11);
    EXPECT_LT(
        distance(parts_of(dense_state(circuit_from_json(circuit_to_json(circuit), "test"), point)), expected),
        1e-12);
  }
}

TEST(Transforms, ALongEvolutionFollowsRabisFormula) {
  Circuit circuit(1);
  const auto generator = std::make_shared<const Observable>(parse_observable("3 X0 + 4 Z0", "test"));
  append_transform(circuit, {Kind::evolution, {0}, {circuit.add_input("t")}, nullptr, generator});
  CircuitFunction function(circuit, {1}, {}, {{.qubits = {0}}}, {});
  const Vector times = {0, 1e-120, 1e-30, -1e-9, 0.3, -14, 250};
  const std::vector<CircuitFunction::Operand> operands = {{times, true}};
  const Vector found = function.run(times.size(), operands);
  for (std::size_t i = 0; i < times.size(); ++i)
    EXPECT_NEAR(found[2 * i + 1], std::pow(0.6 * std::sin(5 * times[i]), 2), 1e-11) << times[i];
}

TEST(Transforms, ShotsFollowTheLoadedState) {
  Circuit circuit(4);
  append_transform(circuit,
                   {Kind::load,
                    {3, 0, 2},
                    {},
                    std::make_shared<const Amplitudes>(Amplitudes{0, 0.6, 0, 0, 0, 0, {0, 0.8}, 0})});
  for (const char* const method : {"state-vector", "density-matrix", "trajectories"}) {
    const auto counts = sample_counts(circuit, {}, {100'000, 1, {.method = method}}).outcomes.by_key();
    EXPECT_EQ(counts.size(), 2) << method;
    EXPECT_NEAR(static_cast<double>(counts.at("1000")), 36'000, 800) << method;
    EXPECT_NEAR(static_cast<double>(counts.at("0101")), 64'000, 800) << method;
  }
}

TEST(Composites, APauliRotationIsThatRotation) {
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed, Purpose::probe);
    Circuit circuit(6);
    append_transform(circuit, {Kind::load,
                               shuffled_qubits(random, 6),
                               {},
                               std::make_shared<const Amplitudes>(random_state(random, 6))});
    const Observable word = listed({{{0.5, {random.below(32), random.below(32)}}}});
    const Controls controls = seed % 2 == 0 ? Controls() : Controls{{5, seed % 4 == 1}};
    const Expr angle = circuit.angles.constant(0.7);
    Circuit expected = circuit;
    append_transform(
        expected,
        {Kind::evolution, {0, 1, 2, 3, 4}, {angle}, nullptr, std::make_shared<const Observable>(word)},
        controls);
    append_pauli_rotation(circuit, word.terms[0].pauli, angle, controls);
    EXPECT_LT(distance(parts_of(dense_state(circuit, {})), parts_of(dense_state(expected, {}))), 1e-13)
        << seed;
  }
}

TEST(Composites, AnExcitationTurnsOnePairOfStates) {
  for (Mask start = 0; start < 32; ++start) {
    Circuit circuit(5);
    append_excitation(circuit, {{3, 0}, {1, 4}, {2}}, circuit.angles.constant(0.8));
    Amplitudes state(32);
    state[start] = 1;
    Amplitudes expected = state;
    if (const Mask own = start & 0b11011; own == 0b01001 || own == 0b10010) {
      expected[start] = std::cos(0.4);
      expected[start ^ 0b11011] = std::sin((own == 0b01001) == ((start & 0b100) == 0) ? 0.4 : -0.4);
    }
    for (const Operation& operation : circuit.operations) apply_dense(circuit, operation, {}, state);
    EXPECT_LT(distance(parts_of(state), parts_of(expected)), 1e-15) << start;
  }
}

}  // namespace
}  // namespace qnag::test
