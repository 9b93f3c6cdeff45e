#include "qnag/learn/training_loss.h"

#include <gtest/gtest.h>

#include "qnag/circuit/ansatz.h"
#include "support/dense.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

TEST(TrainingLoss, EveryNetworksGradientMatchesDifferences) {
  constexpr std::size_t kRows = 37;
  Circuit mapped = zz_feature_map(3, 1);
  append_ansatz(mapped, "efficient-su2", 2);
  const std::vector<std::pair<Network, SimulatorOptions>> networks = {
      {quantum_network({3, 3}, {}, {}), {}},
      {quantum_network({3, 0}, 2, 2), {}},
      {quantum_network({3, 5}, 1, 2), {}},
      {quantum_network({3, 2}, 2, 2),
       {parse_rates("depolarizing=0.02,depolarizing2=0.05,damping=0.01,readout=0.01")}},
      {circuit_network({3, 2}, mapped), {}},
      {linear_network({3, 3}), {}},
      {classical_network_like(quantum_network({3, 3}, {}, {})), {}},
      {linear_network({3, 0}), {}},
      {least_squares_network({3, 3}), {}}};
  for_each_vector_target([&] {
    for (const auto& [network, simulator] : networks) {
      Random random(1, Purpose::probe);
      FeatureMatrix features{.width = 3, .values = Vector(3 * kRows)};
      for (double& value : features.values) value = random.uniform(-1, 1);
      Vector targets(kRows);
      for (double& target : targets)
        target =
            static_cast<double>(random.below(network.outputs)) + (network.outputs == 1 ? random.normal() : 0);
      Vector weights(kRows);
      for (double& weight : weights) weight = random.uniform(0.1, 3);
      TrainingLoss loss(network, simulator, features, targets, weights);
      loss.set_penalty({.columns = 2, .encoder = 0.5, .head = 0.3});
      const Vector point = random_parameters(network, random);
      Vector gradient(point.size());
      const double value = loss.evaluate(point, gradient);
      EXPECT_NEAR(loss.evaluate(point, {}), value, 1e-13);
      Vector again(point.size());
      loss.evaluate(point, again);
      EXPECT_EQ(again, gradient);
      // Along one random direction, which involves every entry.
      const Vector direction = scaled(random_point(random, point.size()), 0.1);
      const auto along = [&](const Vector& t) {
        return loss.evaluate(plus_scaled(point, t[0], direction), {});
      };
      EXPECT_NEAR(dot(gradient, direction), numeric_gradient(along, {0})[0], 1e-9);
    }
  });
}

}  // namespace
}  // namespace qnag::test
