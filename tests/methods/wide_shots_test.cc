// Shots beyond one state vector: their mean and their variance, against those of the whole state.

#include <gtest/gtest.h>

#include <cmath>

#include "qnag/circuit/decompose.h"
#include "qnag/lowering/add_noise.h"
#include "qnag/methods/draws.h"
#include "qnag/simulate/simulation.h"
#include "qnag/simulate/term_sampler.h"
#include "support/dense.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

Circuit brick(Random& random, int qubits) {
  Circuit circuit(qubits);
  for (int layer = 0; layer < 2; ++layer) {
    for (int q = 0; q < qubits; ++q)
      circuit.add(random.below(2) == 0 ? "ry" : "rx", {q}, {circuit.add_input("")});
    for (int q = layer; q + 1 < qubits; q += 2) {
      if (random.below(2) == 0)
        circuit.add("cx", {q, q + 1});
      else
        circuit.add("rzz", {q, q + 1}, {circuit.add_input("")});
    }
  }
  return circuit;
}

SharedTask samples_of(Random& random, const Noise& noise) {
  const int qubits = 4 + static_cast<int>(random.below(4));
  Samples wanted{{{}, {}}, 1000};
  for (Basis& basis : wanted.bases) {
    for (int q = 0; q < qubits; ++q) {
      basis.letters += "XYZZ"[random.below(4)];
      basis.terms.push_back(PauliProduct::on(basis.letters[q], q));
      if (q > 0) basis.terms.push_back({{{q - 1, basis.letters[q - 1]}, {q, basis.letters[q]}}});
    }
  }
  return std::make_shared<const CircuitTask>(CircuitTask{
      separate_angles(add_noise(brick(random, qubits), noise, FinalMeasurements::ignored)).circuit, wanted,
      readout_errors_of(noise, qubits)});
}

// The second point differs from the first in one angle, as a shifted circuit's does.
void expect_like_density_matrix(Random& random, const SharedTask& task, std::string_view method,
                                std::uint64_t shots) {
  SCOPED_TRACE(method);
  const std::array programs = {find_method(task, {method}).compile(),
                               find_method(task, {"density-matrix"}).compile()};
  const std::array makers = {term_samplers(programs[0]), term_samplers(programs[1])};
  const std::array samplers = {makers[0](), makers[1]()};
  Vector angles = random_point(random, task->circuit.inputs.size());
  for (std::size_t basis = 0; basis < 2; ++basis, angles[random.below(angles.size())] += 1) {
    std::vector<TermShare> shares(task->samples()->bases[basis].terms.size());
    for (TermShare& share : shares) share = {random.below(2), random.uniform(-1, 1)};
    const auto moments = [&](TermSampler& from) {
      ShotSums sums(2);
      from.prepare(angles);
      from.add_shots(basis, shares, shots, random, sums);
      return scaled({sums.sums[0], sums.sums[1], sums.squares[0], sums.squares[1]},
                    1 / static_cast<double>(shots));
    };
    EXPECT_LT(distance(moments(*samplers[0]), moments(*samplers[1])), 30 / std::sqrt(shots));
  }
}

TEST(WideShots, ConesAndChainsHaveTheWholeStatesMeanAndVariance) {
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, Purpose::probe);
    const SharedTask pure = samples_of(random, parse_rates(seed % 2 == 0 ? "" : "readout=0.03"));
    expect_like_density_matrix(random, pure, "light-cone", kMaxShots);
    expect_like_density_matrix(random, pure, "chain", seed % 3 == 0 ? 1000 : kMaxShots);
    Noise noise = parse_rates("depolarizing=0.02,depolarizing2=0.1,damping=0.03,readout=0.01");
    noise.qubits[1].readout_error = {0.02, seed % 2 == 0 ? 0.02 : 0.2};
    const SharedTask noisy = samples_of(random, noise);
    expect_like_density_matrix(random, noisy, "trajectories", 20'000);
    expect_like_density_matrix(random, noisy, "light-cone", kMaxShots);
  }
}

// Each pair is cos(t / 2) |00> + sin(t / 2) |11>, so its two Z always agree.
TEST(WideShots, PairsOfAHundredQubitsHaveTheirClosedForm) {
  Circuit circuit(100);
  const Expr angle = circuit.add_input("t");
  std::vector<Observable> readouts(3);
  for (int q = 0; q < 100; ++q) {
    q % 2 == 0 ? circuit.add("ry", {q}, {angle}) : circuit.add("cx", {q - 1, q});
    readouts[0].terms.push_back({1, PauliProduct::on('Z', q)});
    readouts[1].terms.push_back({q % 2 == 0 ? 1.0 : -1.0, PauliProduct::on('Z', q)});
  }
  readouts[2] = Observable::z(7);
  for (const char* const method : {"light-cone", "chain"}) {
    SCOPED_TRACE(method);
    Random random(1, Purpose::shots);
    Estimator estimator = Simulation(circuit, readouts, {.method = method}).estimator();
    const auto [values, errors] = estimator.readouts(Vector{1}, 10'000, random);
    EXPECT_NEAR(errors[0], std::sqrt(200.0 / 10'000) * std::sin(1), 0.005);
    EXPECT_NEAR(values[0], 100 * std::cos(1), 4 * errors[0]);
    EXPECT_NEAR(std::hypot(values[1], errors[1]), 0, 1e-7);
    EXPECT_NEAR(std::remainder(values[2] * 10'000, 2), 0, 1e-6);
    const Estimate slope = estimator.gradient(Vector{1}, Vector{1, 0, 0}, 400, random, true);
    EXPECT_NEAR(slope.values[0], -100 * std::sin(1), 4 * slope.errors[0]);
    EXPECT_NEAR(slope.errors[0],
                std::sqrt(50 * (196 * std::pow(std::sin(1), 2) + 4 * std::pow(std::cos(1), 2)) / 800), 0.05);
  }
}

}  // namespace
}  // namespace qnag::test
