// Shots beyond one state vector: their mean and their variance, against those of the whole state.

#include <gtest/gtest.h>

#include <cmath>

#include "qnag/circuit/decompose.h"
#include "qnag/lowering/add_noise.h"
#include "qnag/methods/chain/meter.h"
#include "qnag/methods/density_matrix/method.h"
#include "qnag/methods/light_cone/moments.h"
#include "qnag/methods/trajectories/method.h"
#include "qnag/simulate/simulation.h"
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

SharedExperiment experiment_on(Random& random, const Noise& noise) {
  const int qubits = 4 + static_cast<int>(random.below(4));
  Experiment experiment{
      separate_angles(add_noise(brick(random, qubits), noise, FinalMeasurements::ignored)).circuit,
      {{}, {}},
      readout_errors_of(noise, qubits)};
  for (TermGroup& group : experiment.groups) {
    for (int q = 0; q < qubits; ++q) {
      group.basis += "XYZZ"[random.below(4)];
      group.terms.push_back(PauliProduct::on(group.basis[q], q));
      if (q > 0) group.terms.push_back({{{q - 1, group.basis[q - 1]}, {q, group.basis[q]}}});
    }
  }
  return std::make_shared<const Experiment>(experiment);
}

// The second point differs from the first in one angle, as a shifted circuit's does.
void expect_like_density_matrix(Random& random, const Experiment& experiment, Meter& meter,
                                std::uint64_t shots) {
  const std::unique_ptr<Meter> whole = density_meter(experiment);
  Vector angles = random_point(random, experiment.circuit.inputs.size());
  for (std::size_t group = 0; group < 2; ++group, angles[random.below(angles.size())] += 1) {
    std::vector<TermShare> shares(experiment.groups[group].terms.size());
    for (TermShare& share : shares) share = {random.below(2), random.uniform(-1, 1)};
    const auto moments = [&](Meter& from) {
      ShotSums sums(2);
      from.prepare(angles);
      from.measure(group, shares, shots, random, sums);
      return scaled({sums.sums[0], sums.sums[1], sums.squares[0], sums.squares[1]},
                    1 / static_cast<double>(shots));
    };
    EXPECT_LT(distance(moments(meter), moments(*whole)), 30 / std::sqrt(shots));
  }
}

TEST(WideShots, ConesAndChainsHaveTheWholeStatesMeanAndVariance) {
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, Purpose::probe);
    const SharedExperiment pure = experiment_on(random, parse_rates(seed % 2 == 0 ? "" : "readout=0.03"));
    expect_like_density_matrix(random, *pure, *cones::moment_meter(pure, cones::pure_moments(*pure))->copy(),
                               kMaxShots);
    expect_like_density_matrix(random, *pure, *chain::make_meter(pure)->copy(),
                               seed % 3 == 0 ? 1000 : kMaxShots);
    Noise noise = parse_rates("depolarizing=0.02,depolarizing2=0.1,damping=0.03,readout=0.01");
    noise.qubits[1].readout_error = {0.02, seed % 2 == 0 ? 0.02 : 0.2};
    const SharedExperiment noisy = experiment_on(random, noise);
    expect_like_density_matrix(random, *noisy, *trajectory_meter(noisy)->copy(), 20'000);
    expect_like_density_matrix(random, *noisy,
                               *cones::moment_meter(noisy, cones::joint_moments(*noisy))->copy(), kMaxShots);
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
