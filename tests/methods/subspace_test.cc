// The subspace method against the dense simulator, on random circuits that conserve counts.

#include <gtest/gtest.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numbers>
#include <numeric>
#include <set>

#include "qnag/base/error.h"
#include "qnag/base/threads.h"
#include "qnag/circuit/composite.h"
#include "qnag/methods/subspace/counts.h"
#include "qnag/qasm/qasm.h"
#include "qnag/simulate/batch.h"
#include "qnag/simulate/counts.h"
#include "support/dense.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

SimulatorOptions subspace_method() { return {.method = "subspace"}; }
constexpr std::size_t kInputs = 3;

// Qubits are dealt out to sets at random, and each way to write a conserving gate acts within them.
class Conserving {
 public:
  Conserving(int seed, int qubits, int gates, bool is_real)
      : circuit(qubits), random_(seed, Purpose::probe), sets_(1 + seed % 3) {
    for (std::size_t i = 0; i < kInputs; ++i) circuit.add_input(fmt::format("t{}", i));
    std::vector<int> all(qubits);
    std::iota(all.begin(), all.end(), 0);
    random_.shuffle(all);
    sets_.resize(std::min<std::size_t>(sets_.size(), qubits / 2));
    for (int i = 0; i < qubits; ++i) {
      std::vector<int>& set = sets_[i % sets_.size()];
      set.push_back(all[i]);
      if (set.size() == 1 || (set.size() > 2 && random_.below(2) == 0)) circuit.add("x", {all[i]});
    }
    for (int gate = 0; gate < gates; ++gate) add(gate == 0 ? 0 : random_.below(is_real ? 4 : 11));
  }

  Circuit circuit;

 private:
  std::vector<int> pair() {
    std::vector<int> set = sets_[random_.below(sets_.size())];
    random_.shuffle(set);
    return {set[0], set[1]};
  }

  Expr angle() {
    ExprGraph& graph = circuit.angles;
    const Expr input = graph.variable(static_cast<std::uint32_t>(random_.below(kInputs)));
    const std::array choices = {input, graph.call("sin", input), graph.constant(random_.uniform(-4, 4)),
                                graph.add(graph.scale(0.3, input), graph.constant(0.2))};
    return choices[random_.below(choices.size())];
  }

  // As other tools export it: a basis change and a CX ladder around each RZ.
  void add_ladder(const std::vector<int>& on, std::string_view letters, Expr by) {
    const std::size_t first = circuit.operations.size();
    for (std::size_t i = 0; i < on.size(); ++i) circuit.add(letters[i] == 'X' ? "h" : "sx", {on[i]});
    for (std::size_t i = 1; i < on.size(); ++i) circuit.add("cx", {on[i - 1], on[i]});
    const std::size_t end = circuit.operations.size();
    circuit.add("rz", {on.back()}, {by});
    for (std::size_t i = end; i-- > first;)
      circuit.operations.emplace_back(Operation(circuit.operations[i])).inverse = true;
  }

  void add(std::size_t kind) {
    const std::vector<int> on = pair();
    const std::vector<int> other = pair();
    const bool are_apart = std::ranges::find_first_of(on, other) == on.end();
    const Expr by = angle();
    if (kind == 0) return append_excitation(circuit, fermionic_excitation({on[0]}, {on[1]}), by);
    if (kind == 1 && are_apart)
      return append_excitation(circuit, fermionic_excitation({on[0], other[0]}, {on[1], other[1]}), by);
    if (kind == 2 && are_apart)
      return append_excitation(circuit, {{on[0]}, {on[1]}}, by, {{other[0], random_.below(2) == 0}});
    if (kind <= 3) {
      add_ladder(on, "XY", by);
      return add_ladder(on, "YX", circuit.angles.scale(-1, by));
    }
    if (kind == 4) {
      for (const char* const gate : {"rxx", "rzz", "ryy"}) circuit.add(gate, on, {by});
    }
    if (kind == 5) circuit.add("rz", {on[0]}, {by});
    if (kind == 6 && on[0] != other[0]) circuit.add("cp", {on[0], other[0]}, {by});
    if (kind == 7) circuit.add(random_.below(2) == 0 ? "swap" : "cz", on);
    if (kind == 8) circuit.add(random_.below(2) == 0 ? "s" : "t", {on[0]});
    if (kind == 9 && are_apart) circuit.add("cswap", {other[0], on[0], on[1]});
    if (kind == 10) {
      for (const char* const gate : {"rxx", "ryy"})
        circuit.add(gate, on, {circuit.angles.constant(std::numbers::pi / 2)});
    }
  }

  Random random_;
  std::vector<std::vector<int>> sets_;
};

// Random Pauli products would nearly all leave the subspace.
PauliSum nearby_terms(Random& random, int qubits, int count) {
  PauliSum sum;
  while (std::ssize(sum.terms) < count) {
    Pauli pauli{0, random.bits() & random.bits() & low_bits(qubits)};
    for (std::size_t flips = 2 * random.below(3); flips > 0; --flips)
      pauli.x ^= bit(static_cast<int>(random.below(qubits)));
    sum.terms.push_back({random.uniform(-1, 1), pauli});
  }
  return sum;
}

void expect_dense_results(int seed, int qubits, int gates, std::size_t rows) {
  Random random(seed, Purpose::shots);
  const Circuit circuit = Conserving(seed, qubits, gates, seed % 2 == 0).circuit;
  const std::vector sums = {nearby_terms(random, qubits, 40), nearby_terms(random, qubits, 3)};
  const Amplitudes target =
      dense_state(Conserving(seed, qubits, gates, false).circuit, Vector{0.3, 0.1, -0.2});
  const std::vector<Output> read = {
      {.qubits = {qubits - 1, 0}},
      {.kind = Output::Kind::fidelity, .target = std::make_shared<const Amplitudes>(target)}};
  const Vector point = random_point(random, rows + kInputs - 1);  // the first input differs by row
  const Vector cotangents = random_point(random, 7 * rows);
  const auto dense_values = [&](const Vector& at) {
    Vector values;
    for (std::size_t row = 0; row < rows; ++row) {
      const Amplitudes state = dense_state(circuit, Vector{at[row], at[rows], at[rows + 1]});
      for (const PauliSum& sum : sums) values.push_back(dense_expectation(state, sum));
      Vector outcomes(4);
      Amplitude overlap = 0;
      for (Mask i = 0; i < state.size(); ++i) {
        outcomes[(i >> (qubits - 1)) + 2 * (i % 2)] += std::norm(state[i]);
        overlap += std::conj(target[i]) * state[i];
      }
      values.insert(values.end(), outcomes.begin(), outcomes.end());
      values.push_back(std::norm(overlap));
    }
    return values;
  };

  Batch batch(circuit, std::vector{listed(sums[0]), listed(sums[1])}, subspace_method(), {1, rows}, read);
  Batch::Results found = batch.run(rows, std::span(point).first(rows), std::span(point).last(2), cotangents);
  EXPECT_LT(distance(found.readouts, dense_values(point)), 1e-11);
  std::ranges::copy(found.parameter_gradient, std::back_inserter(found.input_gradients));
  const Vector direction = random_point(random, point.size());
  const auto along = [&](const Vector& step) {
    return 10 * dot(cotangents, dense_values(plus_scaled(point, step[0] / 10, direction)));
  };
  EXPECT_NEAR(dot(found.input_gradients, direction), numeric_gradient(along, {0})[0], 1e-8);
}

TEST(Subspace, ValuesAndGradientsAreTheDenseOnes) {
  int seed = 0;
  for_each_vector_target([&] {
    for (const int end = seed + 60; seed < end; ++seed) {
      SCOPED_TRACE(seed);
      expect_dense_results(seed, 2 + seed / 6 % 10, 4 + seed % 5 * 6, seed % 4 == 0 ? 3 : 1);
    }
  });
}

// These are large enough to be shared out, with one set or with two.
TEST(Subspace, ThreadsChangeNoBitAndAgreeWithTheStateVector) {
  for (const int seed : {0, 1, 3, 4, 7, 10}) {
    SCOPED_TRACE(seed);
    Random random(seed, Purpose::shots);
    const int qubits = seed % 3 == 0 ? 20 : 22;
    const Circuit circuit = Conserving(seed, qubits, 90, seed % 2 == 0).circuit;
    const Observable observable = listed(nearby_terms(random, qubits, 60));
    const Vector point = random_point(random, kInputs);
    const auto run = [&](const SimulatorOptions& simulator, int threads) {
      set_thread_count(threads);
      Vector results(kInputs);
      results.push_back(
          evaluate_point(*Simulation(circuit, {&observable, 1}, simulator).evaluator(), point, results));
      set_thread_count(0);
      return results;
    };
    EXPECT_EQ(run(subspace_method(), 1), run(subspace_method(), 3));
    EXPECT_LT(distance(run(subspace_method(), 2), run({.method = "state-vector"}, 2)), 1e-11);
  }
}

TEST(Subspace, OneGateThatBreaksTheCountIsLeftToTheStateVector) {
  int broken = 0;
  for (int seed = 0; seed < 120; ++seed) {
    Random random(seed, Purpose::shots);
    Circuit circuit = Conserving(seed, 6, 20, false).circuit;
    const Circuit whole = circuit;
    const Expr input = circuit.angles.variable(0);
    const std::array<const char*, 6> breaking = {"ry", "rxx", "crx", "h", "cx", "ch"};
    const Gate& gate = *find_gate(breaking[seed % breaking.size()]);
    circuit.add(gate.name, gate.qubits() == 1 ? std::vector{2} : std::vector{2, 4},
                std::vector(gate.angles, input));
    const std::size_t place = random.below(circuit.operations.size());
    std::rotate(circuit.operations.begin() + static_cast<std::ptrdiff_t>(place), circuit.operations.end() - 1,
                circuit.operations.end());
    const std::vector readouts = {listed({{{1, {0, low_bits(6)}}, {1, {low_bits(6), 0}}}})};
    EXPECT_EQ(Simulation(whole, readouts, subspace_method()).method(), "subspace") << seed;
    const Amplitudes state = dense_state(circuit, Vector{0.7, -1.9, 0.4});
    std::set<int> counts;
    for (Mask i = 0; i < state.size(); ++i) {
      if (std::abs(state[i]) > 1e-9) counts.insert(std::popcount(i));
    }
    if (counts.size() == 1) continue;  // as for an RY between a basis change and its inverse
    ++broken;
    EXPECT_THROW(Simulation(circuit, readouts, subspace_method()), InputError) << seed;
    EXPECT_EQ(Simulation(circuit, readouts, {}).method(), "state-vector") << seed;
  }
  EXPECT_GT(broken, 80);
}

TEST(Subspace, ShotsFollowTheDenseState) {
  constexpr std::uint64_t kShots = 100'000;
  for (int seed = 0; seed < 30; ++seed) {
    const Circuit circuit = Conserving(seed, 4 + seed % 4, 20, false).circuit;
    const Vector point = {0.7, -1.9, 0.4};
    Vector unexplained;
    for (const Amplitude amplitude : dense_state(circuit, point)) unexplained.push_back(std::norm(amplitude));
    for (const auto& [key, count] :
         sample_counts(circuit, point, {kShots, 1, subspace_method()}).outcomes.by_key())
      unexplained[std::stoull(key, nullptr, 2)] -= static_cast<double>(count) / kShots;
    EXPECT_LT(distance(unexplained, Vector(unexplained.size())), 2.5 / std::sqrt(kShots)) << seed;
  }
}

// Each gate passes on sin^2 of what reaches it, and the two particles never meet.
TEST(Subspace, TwoParticlesOnHundredsOfQubits) {
  const Circuit chain =
      parse_qasm(
          "input float t; qubit[300] q; x q[0]; x q[150]; gate hop(t) a, b { rxx(t) a, b; ryy(t) a, b; }"
          "for i in [0:148] { hop(t) q[i], q[i + 1]; hop(t) q[150 + i], q[151 + i]; }",
          "chain")
          .circuit;
  const double t = 1.5;
  const double arrives = std::pow(std::sin(t), 2 * 149);
  const Simulation simulation(chain, std::vector{parse_observable("Z149 Z299", "")}, {});
  Vector gradient(1);
  EXPECT_EQ(simulation.method(), "subspace");
  EXPECT_NEAR(evaluate_point(*simulation.evaluator(), Vector{t}, gradient), std::pow(1 - 2 * arrives, 2),
              1e-12);
  EXPECT_NEAR(gradient[0], -4 * (1 - 2 * arrives) * 298 * arrives / std::tan(t), 1e-10);
  double at_end = 0;
  for (const auto& [key, count] : sample_counts(chain, Vector{t}, {10'000, 1}).outcomes.by_key()) {
    EXPECT_EQ(std::ranges::count(key, '1'), 2);
    at_end += key.front() == '1' ? static_cast<double>(count) / 10'000 : 0;
  }
  EXPECT_NEAR(at_end, arrives, 0.02);
}

TEST(Subspace, TheReachableEnergyIsTheLowestEigenvalueAmongTheCounts) {
  constexpr int kQubits = 9;
  Circuit chain(kQubits);
  for (const int qubit : {0, 3, 4, 8}) chain.add("x", {qubit});
  for (int q = 1; q < kQubits; ++q) append_excitation(chain, {{q - 1}, {q}}, chain.angles.constant(0.3));
  std::vector<Mask> states;
  for (Mask state = 0; state < bit(kQubits); ++state) {
    if (std::popcount(state) == 4) states.push_back(state);
  }
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed, Purpose::probe);
    PauliSum sum = nearby_terms(random, kQubits, 3 + 4 * seed);
    if (seed % 2 == 0)
      std::erase_if(sum.terms, [](const PackedTerm& term) { return term.pauli.y_count() % 2 == 1; });
    Eigen::MatrixXcd matrix = Eigen::MatrixXcd::Zero(std::ssize(states), std::ssize(states));
    for (const auto& [weight, pauli] : sum.terms) {
      for (Eigen::Index j = 0; j < matrix.cols(); ++j) {
        const auto i = std::ranges::find(states, states[j] ^ pauli.x) - states.begin();
        if (i < matrix.rows())
          matrix(i, j) += power_of_i(pauli.y_count() + 2 * common_count(states[j], pauli.z)) * weight;
      }
    }
    EXPECT_NEAR(
        reach_of(chain, listed(sum), 1e9).lowest_energy.value_or(NAN),
        Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd>(matrix, Eigen::EigenvaluesOnly).eigenvalues()[0],
        1e-9)
        << seed;
  }
}

TEST(Subspace, AKeptOperatorServesOnlyItsOwnTermsAndCounts) {
  constexpr int kQubits = 6;
  Random random(0, Purpose::probe);
  Observable hamiltonian;
  for (int a = 0; a < kQubits; ++a) {
    for (int b = 0; b < a; ++b) {
      for (const auto* const letters : {"XX", "YY", "ZZ", "XY"})
        hamiltonian.terms.push_back({random.uniform(-1, 1), {{{b, letters[0]}, {a, letters[1]}}}});
    }
  }
  const Vector point = {0.3, -0.8, 1.4};
  for (int round = 0; round < 120; ++round) {
    if (round % 7 == 0) hamiltonian.terms[round % 60].weight += 0.25;
    const Conserving made(round / 2, kQubits, 12, round % 4 < 2);
    const auto value_by = [&](const char* method) {
      return evaluate_point(*Simulation(made.circuit, {&hamiltonian, 1}, {.method = method}).evaluator(),
                            point, {});
    };
    const double first = value_by("subspace");
    EXPECT_NEAR(first, value_by("state-vector"), 1e-12) << round;
    EXPECT_EQ(value_by("subspace"), first) << round;
  }
}

}  // namespace
}  // namespace qnag::test
