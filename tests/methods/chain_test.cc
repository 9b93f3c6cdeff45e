// The chain method against the dense simulator and a closed form.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "qnag/simulate/counts.h"
#include "qnag/simulate/simulation.h"
#include "support/batches.h"
#include "support/dense.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

// Gates of the whole table on qubits that are near in a hidden order, while few cross each cut.
Circuit narrow_circuit(Random& random, int qubits) {
  const Circuit pool = random_circuit(random, {.qubits = 3, .gates = 12 * qubits, .inputs = 2});
  Circuit circuit = pool;
  circuit.qubits = qubits;
  circuit.operations.clear();
  std::vector<int> order(qubits);
  std::iota(order.begin(), order.end(), 0);
  if (random.below(2) == 0) random.shuffle(order);
  std::vector<int> joined(qubits);
  for (Operation gate : pool.operations) {
    const std::size_t first = random.below(qubits - 2);
    if (gate.width() > 2 || (gate.width() == 2 && ++joined[first] > 2)) continue;
    gate.renumber(std::span(order).subspan(first, 3));
    circuit.operations.push_back(gate);
  }
  return circuit;
}

bool fits(const Circuit& circuit) {
  const CircuitTask task{circuit, Samples{{{std::string(circuit.qubits, 'Z')}}, 1, true}};
  return find_method(std::make_shared<const CircuitTask>(task), {"chain"}).cost.cycles < 3e7;
}

TEST(Chain, BatchesGiveTheDenseValuesAndGradients) {
  int seed = 0;
  int tried = 0;
  for_each_vector_target([&] {
    for (const int end = seed + 60; seed < end; ++seed) {
      SCOPED_TRACE(seed);
      Random random(seed, Purpose::probe);
      const int qubits = seed % 60 == 59 ? 14 : 3 + seed % 7;
      const Circuit circuit = seed % 4 == 0 ? random_circuit(random, {.qubits = 3, .gates = 4, .inputs = 2})
                                            : narrow_circuit(random, qubits);
      if (!fits(circuit)) continue;
      ++tried;
      std::vector<PauliSum> sums(1 + seed % 3);
      for (PauliSum& sum : sums) sum = random_observable(random, circuit.qubits, 6);
      expect_dense_batch(random, circuit, sums, {.method = "chain"});
    }
  });
  EXPECT_GT(tried, seed / 2);
}

TEST(Chain, ShotsFollowTheDenseState) {
  constexpr std::uint64_t kShots = 100'000;
  int tried = 0;
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed, Purpose::probe);
    const Circuit circuit = narrow_circuit(random, 3 + seed % 5);
    if (!fits(circuit)) continue;
    ++tried;
    const Vector point = random_point(random, 2);
    Vector unexplained;
    for (const Amplitude amplitude : dense_state(circuit, point)) unexplained.push_back(std::norm(amplitude));
    for (const auto& [key, count] :
         sample_counts(circuit, point, {kShots, 1, {.method = "chain"}}).outcomes.by_key())
      unexplained[std::stoull(key, nullptr, 2)] -= static_cast<double>(count) / kShots;
    EXPECT_LT(distance(unexplained, Vector(unexplained.size())), 2.5 / std::sqrt(kShots)) << seed;
  }
  EXPECT_GT(tried, 20);
}

TEST(Chain, FinalCliffordGatesMoveIntoTheReadouts) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, Purpose::probe);
    const int qubits = 4 + seed % 3;
    Circuit circuit = narrow_circuit(random, qubits);
    if (!fits(circuit)) continue;
    for (int i = 0; i < 60; ++i) {  // more than any cut could hold
      const int qubit = static_cast<int>(random.below(qubits - 1));
      circuit.add(std::array{"h", "s", "sx", "y"}[random.below(4)], {qubit});
      circuit.add(std::array{"cx", "cz", "swap"}[random.below(3)], {qubit + 1, qubit});
    }
    expect_dense_batch(random, circuit,
                       {random_observable(random, qubits, 6), random_observable(random, qubits, 2)},
                       {.method = "chain"});
  }
}

// cos(t / 2) |0...0> + sin(t / 2) |1...1>, on a path that visits the qubits out of order.
TEST(Chain, ACatOfThousandsOfQubitsHasItsClosedForm) {
  constexpr int kQubits = 3001;
  Circuit circuit(kQubits);
  circuit.add("ry", {0}, {circuit.add_input("t")});
  for (int i = 1; i < kQubits; ++i) circuit.add("cx", {(i - 1) * 1234 % kQubits, i * 1234 % kQubits});
  Observable observable{{{1, {}}, {2, PauliProduct::on('Z', 77)}}};
  for (int q = 0; q < kQubits; ++q) observable.terms[0].pauli.factors.push_back({q, 'X'});
  const Simulation simulation(circuit, {&observable, 1}, {});
  Vector gradient(1);
  EXPECT_EQ(simulation.method(), "chain");
  EXPECT_NEAR(evaluate_point(*simulation.evaluator(), Vector{1}, gradient), std::sin(1) + 2 * std::cos(1),
              1e-12);
  EXPECT_NEAR(gradient[0], std::cos(1) - 2 * std::sin(1), 1e-12);
  const Counts samples = sample_counts(circuit, Vector{1}, {1'000'000, 1});
  EXPECT_EQ(samples.outcomes.by_key().size(), 2);
  EXPECT_NEAR(static_cast<double>(samples.outcomes.by_key().at(std::string(kQubits, '1'))) / 1e6,
              std::pow(std::sin(0.5), 2), 2e-3);
}

}  // namespace
}  // namespace qnag::test
