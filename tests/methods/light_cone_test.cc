// The light-cone method against the dense simulator and a closed form.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <set>

#include "qnag/base/error.h"
#include "qnag/base/threads.h"
#include "qnag/simulate/batch.h"
#include "support/batches.h"
#include "support/dense.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

// Layers of one gate each, so that many cones have one shape. Some angles are shared, fixed or nonlinear.
Circuit layered_circuit(Random& random, int qubits) {
  Circuit circuit(qubits);
  const Expr first = circuit.add_input("a");
  const Expr second = circuit.add_input("b");
  const std::array names = {"h",  "ry",  "rx",  "rz",  "u3",   "cx", "cz",
                            "cp", "rzz", "rxx", "crx", "swap", "cy", "ccx"};
  for (int layer = 0; layer < 6; ++layer) {
    const Gate& gate = *find_gate(layer % 3 == 0 ? "ry" : names[random.below(names.size())]);
    const bool is_uniform = random.below(2) == 0;
    const auto angle = [&]() -> Expr {
      if (is_uniform) return layer % 2 == 0 ? first : circuit.angles.call("sin", second);
      const std::array choices = {circuit.angles.scale(random.uniform(-2, 2), first), second,
                                  circuit.angles.constant(0.7), circuit.angles.constant(std::acos(0.0))};
      return choices[random.below(choices.size())];
    };
    for (int i = 0; i < qubits; i += gate.name == "rzz" || gate.name == "cz" ? 1 : gate.qubits()) {
      std::vector<int> on;
      for (int k = 0; k < gate.qubits(); ++k) on.push_back((i + k + layer) % qubits);
      if (!is_uniform) random.shuffle(on);
      std::vector<Expr> angles(gate.angles);
      std::ranges::generate(angles, angle);
      const bool is_spelled = gate.name == "rzz" && random.below(2) == 0;
      if (is_spelled) circuit.add("cx", on);
      (is_spelled ? circuit.add("p", {on[1]}, angles) : circuit.add(gate.name, on, angles)).inverse =
          !is_uniform && random.below(4) == 0;
      if (is_spelled) circuit.add("cx", on);
    }
  }
  return circuit;
}

PauliSum chain_terms(Random& random, int qubits) {
  PauliSum sum{{{0.3, {}}}};
  for (int kind = 0; kind < 3; ++kind) {
    const char letter = "XYZ"[random.below(3)];
    const char other = "IXYZ"[random.below(4)];
    for (int q = 0; q < qubits; ++q)
      sum.terms.push_back(
          {random.uniform(-1, 1),
           Pauli::on(letter, q) ^ (other == 'I' ? Pauli() : Pauli::on(other, (q + 1) % qubits))});
  }
  return sum;
}

TEST(LightConeMethod, BatchesGiveTheDenseValuesAndGradients) {
  for (int seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, Purpose::probe);
    const int qubits = seed % 50 == 49 ? 14 : 3 + seed % 9;
    const Circuit circuit = seed % 5 == 0
                                ? random_circuit(random, {.qubits = qubits, .gates = 2 * qubits, .inputs = 2})
                                : layered_circuit(random, qubits);
    std::vector<PauliSum> sums(1 + seed % 2);
    for (PauliSum& sum : sums) sum = chain_terms(random, qubits);
    expect_dense_batch(random, circuit, sums, {.method = "light-cone"});
  }
}

TEST(LightConeMethod, NoisyConesGiveTheWholeDensityMatrixsResults) {
  for (int seed = 0; seed < 80; ++seed) {
    Random random(seed, Purpose::probe);
    const int qubits = 3 + seed % 5;
    const Circuit circuit = layered_circuit(random, qubits);
    const Observable observable = listed(chain_terms(random, qubits));
    const Vector point = random_point(random, 2);
    const auto run = [&](const char* method) {
      Vector results(2);
      const Simulation simulation(
          circuit, {&observable, 1},
          {.noise = parse_rates(fmt::format("depolarizing={},depolarizing2=0.05,damping=0.04,readout=0.03",
                                            0.02 * (seed % 2))),
           .method = method});
      results.push_back(evaluate_point(*simulation.evaluator(), point, results));
      return results;
    };
    EXPECT_LT(distance(run("light-cone"), run("density-matrix")), 1e-11) << seed;
  }
}

// With no triangle, <Z_u Z_v> = sin(2 beta) sin(gamma w_uv) (the product of cos(gamma w) over u's other edges
// + that over v's) / 2.
TEST(LightConeMethod, OneLayerOnAWeightedGraphHasItsClosedFormOnAnyThreads) {
  constexpr int kNodes = 2000;
  Random random(0, Purpose::probe);
  std::vector<std::vector<std::pair<int, double>>> edges(kNodes);
  Circuit circuit(kNodes);
  const Expr gamma = circuit.add_input("gamma");
  const Expr beta = circuit.add_input("beta");
  Observable couplings;
  for (int q = 0; q < kNodes; ++q) circuit.add("h", {q});
  for (int even = 0; even < kNodes; even += 2) {
    std::set<int> odds;
    for (int i = 0; i < 3; ++i) odds.insert(1 + 2 * static_cast<int>(random.below(kNodes / 2)));
    for (const int odd : odds) {
      const double weight = random.uniform(-1, 1);
      edges[even].emplace_back(odd, weight);
      edges[odd].emplace_back(even, weight);
      circuit.add("rzz", {even, odd}, {circuit.angles.scale(weight, gamma)});
      couplings.terms.push_back({weight, z_on(even, odd)});
    }
  }
  for (int q = 0; q < kNodes; ++q) circuit.add("rx", {q}, {beta});
  const auto closed_form = [&](const Vector& at) {
    double sum = 0;
    for (const auto& own : edges) {
      for (const auto& [other, weight] : own) {
        double product = weight * std::sin(2 * at[1]) * std::sin(at[0] * weight) / 2;
        for (const auto& [third, third_weight] : own)
          product *= third == other ? 1 : std::cos(at[0] * third_weight);
        sum += product;
      }
    }
    return sum;
  };
  const Simulation simulation(circuit, {&couplings, 1}, {});
  const Vector point = {0.8, 0.3};
  const auto run = [&](int threads) {
    set_thread_count(threads);
    Vector results(2);
    results.push_back(evaluate_point(*simulation.evaluator(), point, results));
    set_thread_count(0);
    return results;
  };
  Vector expected = numeric_gradient(closed_form, point);
  expected.push_back(closed_form(point));
  EXPECT_EQ(simulation.method(), "light-cone");
  EXPECT_NEAR(run(1).back(), expected.back(), 1e-10);
  EXPECT_LT(distance(run(1), expected), 1e-6);
  EXPECT_EQ(run(1), run(3));
}

}  // namespace
}  // namespace qnag::test
