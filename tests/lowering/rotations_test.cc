// Each compiler pass alone, against the dense simulator.

#include "qnag/lowering/rotations/rewrites.h"

#include <gtest/gtest.h>

#include "qnag/methods/state_vector/compile.h"
#include "qnag/methods/state_vector/passes/schedule.h"
#include "qnag/qasm/qasm.h"
#include "support/dense.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

using Pass = std::function<void(std::vector<Rotation>&, const PauliSum&, int qubits)>;

// Returns how many rotations the pass removed in all.
std::ptrdiff_t expect_pass_keeps_results(Framing framing, const std::vector<std::string_view>& gates,
                                         const Pass& pass) {
  std::ptrdiff_t removed = 0;
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, Purpose::probe);
    const Circuit circuit =
        random_circuit(random, {.qubits = 2 + seed % 4, .gates = 25, .inputs = 3, .names = gates});
    const PauliSum observable = random_observable(random, circuit.qubits, 1 + seed % 4);
    const Vector point = random_point(random, 3);
    Frame frame(circuit.qubits);
    auto rotations = lower_gates(circuit.angles, circuit.operations, framing, frame);
    if (!rotations) continue;
    const PauliSum framed = image_of(observable, frame);
    removed += std::ssize(*rotations);
    pass(*rotations, framed, circuit.qubits);
    removed -= std::ssize(*rotations);
    const auto before = [&](const Vector& at) {
      return dense_expectation(dense_state(circuit, at), observable);
    };
    const auto after = [&](const Vector& at) {
      return dense_expectation(dense_state(circuit, *rotations, at), framed);
    };
    EXPECT_NEAR(after(point), before(point), 1e-12);
    EXPECT_LT(distance(numeric_gradient(after, point), numeric_gradient(before, point)), 1e-10);
  }
  return removed;
}

TEST(Passes, BothFramingsKeepResults) {
  for (const Framing framing : {Framing::permutations, Framing::cliffords})
    expect_pass_keeps_results(framing, {}, [](auto&&...) {});
}

TEST(Passes, MergingRotationsKeepsResults) {
  EXPECT_GT(expect_pass_keeps_results(Framing::permutations, {"rz", "ry", "cx", "h", "rzz", "crx"},
                                      [](auto& rotations, auto&&...) { merge_rotations(rotations); }),
            50);
}

TEST(Passes, TheLightConeKeepsResults) {
  EXPECT_GT(expect_pass_keeps_results(Framing::permutations, {},
                                      [](auto& rotations, const PauliSum& observable, int) {
                                        keep_light_cone(rotations, {&observable, 1});
                                      }),
            50);
}

TEST(Passes, MergingEqualFlipsKeepsResults) {
  EXPECT_GT(expect_pass_keeps_results(Framing::cliffords, {"rxx", "ryy", "cz", "s", "ry"},
                                      [](auto& rotations, auto&&...) { merge_equal_flips(rotations); }),
            5);
}

TEST(Passes, TilesAndLayersKeepResults) {
  const Pass reorder = [](std::vector<Rotation>& rotations, const PauliSum&, int qubits) {
    std::vector<const Rotation*> order(rotations.size());
    std::ranges::transform(rotations, order.begin(), [](const Rotation& rotation) { return &rotation; });
    std::vector<Rotation> scheduled;
    for (RotationQueue queue(order, qubits); !queue.empty();) {
      std::vector<Step> steps;
      form_steps(fill_tile(queue, {}, {.known = 2, .directions = 2}), qubits, steps);
      for (const Step& step : steps) {
        for (const Rotation* rotation : step.rotations) scheduled.push_back(*rotation);
      }
    }
    rotations = std::move(scheduled);
  };
  EXPECT_EQ(expect_pass_keeps_results(Framing::permutations, {}, reorder), 0);
}

TEST(Passes, ASpelledOutExcitationCircuitBecomesOneRotationAParameter) {
  const Circuit circuit = read_qasm(QNAG_EXAMPLES "/lih.qasm").circuit;
  Frame frame(circuit.qubits);
  std::vector<Rotation> rotations =
      lower_gates(circuit.angles, circuit.operations, Framing::cliffords, frame).value();
  merge_equal_flips(rotations);
  EXPECT_EQ(rotations.size(), circuit.inputs.size());
}

}  // namespace
}  // namespace qnag::test
