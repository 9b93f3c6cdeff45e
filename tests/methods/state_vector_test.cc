#include "qnag/methods/state_vector/evaluator.h"

#include <gtest/gtest.h>

#include <numbers>

#include "qnag/base/error.h"
#include "qnag/base/threads.h"
#include "support/dense.h"
#include "support/expectation.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

constexpr double kPi = std::numbers::pi;

// Every target, precision, layout and framing against the dense simulator.
void expect_matches_dense(const Circuit& circuit, const PauliSum& observable, const Vector& point) {
  const auto dense = [&](const Vector& at) {
    return dense_expectation(dense_state(circuit, at), observable);
  };
  const double value = dense(point);
  const Vector gradient = numeric_gradient(dense, point);
  std::vector<CompileOptions> choices = {
      {}, {.layout = Layout::rows_in_lanes}, {.precision = Precision::single}};
  for (const int tile_bits : {1, 4, 6}) {
    choices.push_back({.layout = Layout::tiles, .tile_bits = tile_bits, .framings = {Framing::permutations}});
  }
  choices.push_back({.precision = Precision::single, .layout = Layout::tiles, .tile_bits = 5});
  Frame frame(circuit.qubits);
  if (lower_gates(circuit.angles, circuit.operations, Framing::cliffords, frame)) {
    choices.push_back({.layout = Layout::tiles, .tile_bits = 4, .framings = {Framing::cliffords}});
  }
  for_each_vector_target([&] {
    for (std::size_t choice = 0; choice < choices.size(); ++choice) {
      SCOPED_TRACE(choice);
      const double tolerance = choices[choice].precision == Precision::single ? 1e-4 : 1e-10;
      Expectation expectation(circuit, observable, choices[choice]);
      Vector found(point.size());
      EXPECT_NEAR(expectation.value_and_gradient(point, found), value, tolerance);
      EXPECT_LT(distance(found, gradient), tolerance);
      EXPECT_NEAR(expectation.value(point), value, tolerance);
    }
  });
}

void expect_random_circuits_match(CircuitShape shape, int seeds) {
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    Random random(seed, Purpose::probe);
    shape.qubits = 1 + seed % 10;
    shape.gates = 1 + static_cast<int>(random.below(12UL * shape.qubits));
    const Circuit circuit = random_circuit(random, shape);
    const PauliSum observable = random_observable(random, shape.qubits, 8);
    expect_matches_dense(circuit, observable, random_point(random, shape.inputs));
  }
}

TEST(Evaluator, MatchesDenseOverEveryGate) { expect_random_circuits_match({}, 80); }
TEST(Evaluator, MatchesDenseOnLayers) {
  expect_random_circuits_match({.names = {"ry", "ry", "rx", "rz", "cx", "cz", "rzz", "rxx", "h"}}, 60);
}
TEST(Evaluator, MatchesDenseOnMostlyCliffords) {
  expect_random_circuits_match({.names = {"h", "s", "sx", "cx", "cx", "y", "swap", "rz", "crx", "ryy"}}, 60);
}

TEST(Evaluator, MatchesDenseOnRealAmplitudes) {
  const CircuitShape real{.names = {"ry", "ry", "cry", "cx", "cz", "h", "x", "z", "swap"}};
  expect_random_circuits_match(real, 50);
  Circuit circuit(2);
  circuit.add("ry", {0}, {circuit.add_input("t")});
  circuit.add("cz", {0, 1});
  circuit.add("ry", {1}, {circuit.add_input("u")});
  EXPECT_TRUE(
      compile(circuit, std::array{PauliSum{{{1, {3, 0}}}}}, {.framings = {Framing::cliffords}}).plan.is_real);
}

TEST(Evaluator, MatchesDenseUnderASpinFlipSymmetry) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, Purpose::probe);
    const int qubits = 2 + seed % 8;
    Circuit circuit = random_circuit(
        random,
        {.qubits = qubits, .gates = 2 + seed, .names = {"rzz", "rzz", "ryy", "rx", "rxx", "x", "z", "swap"}});
    Circuit start(qubits);
    for (int q = 0; q < qubits; ++q) {
      if (random.below(2) == 0) start.add("x", {q});
      if (random.below(2) == 0) {
        start.add("h", {q});
      } else {
        for (const char* const gate : {"sx", "s"}) start.add(gate, {q});
      }
    }
    circuit.operations.insert(circuit.operations.begin(), start.operations.begin(), start.operations.end());
    const PauliSum observable = random_observable(random, qubits, 30);
    expect_matches_dense(circuit, observable, random_point(random, circuit.inputs.size()));
    EXPECT_LT(
        compile(circuit, {&observable, 1}, {.framings = {Framing::permutations}}).plan.support.dimension(),
        qubits);
  }
}

TEST(Evaluator, MatchesDenseOnADenseDiagonal) {
  for (int seed = 0; seed < 4; ++seed) {
    Random random(seed, Purpose::probe);
    const Circuit circuit =
        random_circuit(random, {.qubits = 8 + seed,
                                .gates = 150,
                                .names = {seed % 2 == 0 ? "rzz" : "cx", seed % 2 == 0 ? "rz" : "ry", "ry"}});
    PauliSum observable;
    for (int i = 0; i < 120; ++i)
      observable.terms.push_back(
          {random.uniform(-0.3, 0.3), {i % 2 == 0 ? 0U : 37U, random.below(bit(circuit.qubits))}});
    expect_matches_dense(circuit, observable, random_point(random, circuit.inputs.size()));
  }
}

TEST(Evaluator, EachGateActsOnAGenericStateAsItsMatrixDoes) {
  for (const Gate& gate : gate_table()) {
    SCOPED_TRACE(gate.name);
    Random random(1, Purpose::probe);
    Circuit circuit = random_circuit(random, {.qubits = 6, .gates = 40, .names = {"u", "cx"}});
    std::vector<int> qubits = {3, 0, 4, 1, 2};
    std::vector<Expr> angles(gate.angles);
    qubits.resize(gate.qubits());
    for (int i = 0; i < gate.angles; ++i) angles[i] = circuit.angles.variable(i);
    circuit.add(gate.name, qubits, angles).controls = {{5, true}};  // a control exposes the global phase
    circuit.add("h", {5});
    expect_matches_dense(circuit, random_observable(random, 6, 30), {0.3, -1.1, 2.2, 0.7});
  }
}

TEST(Evaluator, ManyHalfTurnsDoNotOverflowTheTangentForm) {
  Circuit circuit(9);
  const Expr angle = circuit.add_input("t");
  const Expr other = circuit.add_input("u");
  PauliSum observable;
  for (int layer = 0; layer < 6; ++layer) {
    for (int q = 0; q < 9; ++q) circuit.add(layer % 2 == 0 ? "ry" : "rx", {q}, {q == layer ? other : angle});
    for (int q = 0; q < 8; ++q) circuit.add("cz", {q, q + 1});
  }
  for (int q = 0; q < 9; ++q) observable.terms.push_back({0.1, Pauli::on("XZY"[q % 3], q)});
  expect_matches_dense(circuit, observable, {kPi, 0.4});
  expect_matches_dense(circuit, observable, {kPi - 1e-9, 0.4});
}

TEST(Evaluator, HugeAnglesStayExact) {
  Circuit circuit(1);
  circuit.add("ry", {0}, {circuit.add_input("t")});
  Expectation expectation(circuit, pack(Observable::z(0)));
  for (const double angle : {1e3, -1.9e6, 3e7, 1e300})
    EXPECT_NEAR(expectation.value({&angle, 1}), std::cos(angle), 1e-14);
}

void expect_block_matches_dense(std::uint64_t seed, const CompileOptions& options) {
  constexpr std::size_t kRows = 11;
  Random random(seed, Purpose::probe);
  const Circuit circuit =
      random_circuit(random, {.qubits = 3 + static_cast<int>(seed), .gates = 50, .inputs = 4});
  std::vector<PauliSum> readouts(1 + seed % 3);
  for (PauliSum& readout : readouts) readout = random_observable(random, circuit.qubits, 3);
  const CompiledCircuit compiled = compile(circuit, readouts, options);
  const Vector parameters = random_point(random, 2);
  const Vector inputs = random_point(random, 2 * kBlockRows);
  const Vector cotangents = random_point(random, readouts.size() * kBlockRows);

  Evaluator evaluator(compiled);
  evaluator.set_parameters(parameters);
  std::ranges::copy(inputs, evaluator.inputs());
  evaluator.differentiate(
      kRows, [&](std::size_t, std::size_t) { std::ranges::copy(cotangents, evaluator.cotangents()); });
  Vector parameter_gradient(2);
  evaluator.take_parameter_gradient(parameter_gradient);

  const double tolerance = options.precision == Precision::single ? 1e-3 : 1e-9;
  for (std::size_t row = 0; row < kRows; ++row) {
    const Vector point = {inputs[row], inputs[kBlockRows + row], parameters[0], parameters[1]};
    const auto weighted_sum = [&](const Vector& at) {
      const Amplitudes state = dense_state(circuit, at);
      double sum = 0;
      for (std::size_t i = 0; i < readouts.size(); ++i)
        sum += cotangents[i * kBlockRows + row] * dense_expectation(state, readouts[i]);
      return sum;
    };
    const Vector gradient = numeric_gradient(weighted_sum, point);
    EXPECT_NEAR(evaluator.readouts()[row], dense_expectation(dense_state(circuit, point), readouts[0]),
                tolerance);
    for (std::size_t i = 0; i < 2; ++i) {
      EXPECT_NEAR(evaluator.input_gradients()[i * kBlockRows + row], gradient[i], tolerance);
      parameter_gradient[i] -= gradient[2 + i];
    }
  }
  EXPECT_LT(norm(parameter_gradient), tolerance);
}

TEST(Evaluator, BlocksOfRowsMatchDenseRowByRow) {
  for_each_vector_target([] {
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
      SCOPED_TRACE(seed);
      expect_block_matches_dense(seed, {.row_inputs = 2, .layout = Layout::rows_in_lanes});
      expect_block_matches_dense(seed, {.row_inputs = 2, .layout = Layout::tiles});
      expect_block_matches_dense(seed, {.row_inputs = 2, .rows = 32, .precision = Precision::single});
    }
  });
}

TEST(Evaluator, ThreadsDoNotChangeABitOfAWideState) {
  Random random(3, Purpose::probe);
  const Circuit circuit =
      random_circuit(random, {.qubits = 17, .gates = 200, .names = {"u", "ry", "cx", "crx"}});
  const PauliSum observable = random_observable(random, 17, 10);
  const Vector point = {0.3, -1.1, 2.2, 0.7};
  Expectation expectation(circuit, observable);
  std::vector<Vector> results;
  for (const int threads : {1, 2, 3}) {
    set_thread_count(threads);
    Vector& result = results.emplace_back(point.size());
    result.push_back(expectation.value_and_gradient(point, result));
  }
  set_thread_count(0);
  EXPECT_EQ(results[0], results[1]);
  EXPECT_EQ(results[0], results[2]);
  EXPECT_NEAR(results[0].back(), dense_expectation(dense_state(circuit, point), observable), 1e-12);
}

}  // namespace
}  // namespace qnag::test
