// The GPU's kernels against the dense simulator. Small tiles give small circuits several tiles and passes.

#include <gtest/gtest.h>

#include <numbers>
#include <numeric>

#include "qnag/base/threads.h"
#include "qnag/learn/training_loss.h"
#include "qnag/methods/gpu/devices.h"
#include "qnag/methods/gpu/evaluator.h"
#include "qnag/methods/gpu/sampler.h"
#include "qnag/methods/state_vector/evaluator.h"
#include "qnag/simulate/batch.h"
#include "qnag/simulate/counts.h"
#include "support/dense.h"
#include "support/devices.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

using gpu::GpuContext;

std::vector<std::string_view> layers() { return {"ry", "ry", "rx", "rz", "cx", "cz", "rzz", "rxx", "h"}; }

GpuContext& usual_card(Precision precision = Precision::double_) {
  return gpu::open_context(gpu::find_device(test_device()), precision);
}

// With so little memory, it holds only a few rows at a time, and cuts a pass into several launches.
GpuContext& small_card() {
  static GpuContext context = [] {
    gpu::DeviceInfo device = gpu::device_list().devices[gpu::find_device(test_device())];
    device.memory_bytes = 1 << 20;
    return GpuContext("small", device, {.tile_bits = 5, .line_bits = 1});
  }();
  return context;
}

// Returns the plan that ran.
gpu::DevicePlan expect_rows_match_dense(GpuContext& context, std::uint64_t seed, CircuitShape shape,
                                        std::size_t rows, std::size_t readout_count) {
  SCOPED_TRACE(fmt::format("seed {}, {} qubits, {} rows", seed, shape.qubits, rows));
  Random random(seed, Purpose::probe);
  const Circuit circuit = random_circuit(random, shape);
  std::vector<PauliSum> readouts(readout_count);
  for (PauliSum& readout : readouts)
    readout = random_observable(random, shape.qubits, 1 + 12 / static_cast<int>(readout_count));
  const gpu::LoadedPlan loaded(context, gpu::plan_values(circuit, readouts, context.shape()).plan, circuit, 1,
                               readouts.size());
  const Vector parameters = random_point(random, shape.inputs - 1);
  const Vector inputs = random_point(random, rows);
  const Vector cotangents = random_point(random, rows * readouts.size());

  gpu::GpuEvaluator evaluator(loaded);
  evaluator.reserve(rows);
  evaluator.set_parameters(parameters);
  for (std::size_t row = 0; row < rows; ++row)
    evaluator.inputs(row / kBlockRows)[row % kBlockRows] = inputs[row];
  evaluator.evaluate(rows);
  const Vector values_alone(evaluator.readouts(), evaluator.readouts(blocks_for(rows)));
  evaluator.differentiate(rows, [&](std::size_t first, std::size_t count) {
    for (std::size_t at = first * readouts.size(); at < (first + count) * readouts.size(); ++at)
      evaluator.cotangents()[block_place(readouts.size(), at % readouts.size(), at / readouts.size())] =
          cotangents[at];
  });
  Vector unexplained(parameters.size());
  evaluator.take_parameter_gradient(unexplained);

  const double tolerance = context.shape().amplitude_bytes == 16 ? 1e-10 : 1e-3;
  EXPECT_LT(distance(values_alone, {evaluator.readouts(), values_alone.size()}), tolerance);
  for (std::size_t row = 0; row < rows; ++row) {
    Vector point = parameters;
    point.insert(point.begin(), inputs[row]);
    const Amplitudes state = dense_state(circuit, point);
    PauliSum weighted;
    for (std::size_t i = 0; i < readouts.size(); ++i) {
      EXPECT_NEAR(values_alone[block_place(readouts.size(), i, row)], dense_expectation(state, readouts[i]),
                  tolerance);
      for (const auto& [weight, pauli] : readouts[i].terms)
        weighted.terms.push_back({weight * cotangents[row * readouts.size() + i], pauli});
    }
    const Vector gradient = numeric_gradient(
        [&](const Vector& at) { return dense_expectation(dense_state(circuit, at), weighted); }, point);
    EXPECT_NEAR(evaluator.input_gradients(row / kBlockRows)[row % kBlockRows], gradient[0], tolerance);
    add_scaled(unexplained, -1, std::span(gradient).subspan(1));
  }
  EXPECT_LT(norm(unexplained), tolerance * static_cast<double>(rows));
  return loaded.plan;
}

TEST(GpuKernels, MatchDenseOverManyTilesAndPasses) {
  unsigned most_passes = 0;
  unsigned most_readout_passes = 0;
  for (int seed = 0; seed < 90; ++seed) {
    CircuitShape shape{.qubits = 1 + seed % 9, .gates = 1 + seed * 7 % (14 * (1 + seed % 9))};
    if (seed / 9 % 2 == 1) shape.names = layers();
    const gpu::DevicePlan plan = expect_rows_match_dense(small_card(), seed, shape, 1, seed % 4 == 0 ? 3 : 1);
    most_passes = std::max(most_passes, plan.gates.end);
    most_readout_passes = std::max(most_readout_passes, plan.measuring.end - plan.measuring.first);
  }
  EXPECT_GT(most_passes, 5);
  EXPECT_GT(most_readout_passes, 1);
}

TEST(GpuKernels, MatchDenseInOddBatches) {
  for (int seed = 0; seed < 7; ++seed) {
    const CircuitShape shape{.qubits = 1 + seed, .gates = 30, .inputs = 3};
    expect_rows_match_dense(small_card(), seed, shape, 37 - 2 * seed, seed % 2 == 0 ? 2 : 20);
    expect_rows_match_dense(usual_card(), seed, shape, 3 + 6 * seed, 1);
  }
}

TEST(GpuKernels, MatchDenseWithFullTilesInBothPrecisions) {
  for (const Precision precision : {Precision::double_, Precision::single}) {
    GpuContext& context = usual_card(precision);
    const int qubits = context.shape().tile_bits + 1;
    EXPECT_GT(expect_rows_match_dense(context, 1, {qubits, 160, 2, layers()}, 1, 1).gates.end, 1);
    expect_rows_match_dense(context, 2, {qubits, 40, 2}, 1, 2);
    expect_rows_match_dense(context, 3, {9, 80, 2, layers()}, 5, 3);
  }
}

// More trained phases in a row than a block has slots, between layers of half turns and of no turn at all.
TEST(GpuKernels, MatchTheCpuOnManyPhasesAndAtZeroAndPi) {
  Circuit circuit(8);
  const auto input = [&] { return circuit.add_input(fmt::format("t{}", circuit.inputs.size())); };
  PauliSum observable;
  for (const char* turn : {"ry", "rx", "ry"}) {
    for (int q = 0; q < 8; ++q) circuit.add(turn, {q}, {input()});
    for (int pair = 0; pair < 64; ++pair) {
      if (pair / 8 < pair % 8) circuit.add("rzz", {pair / 8, pair % 8}, {input()});
    }
  }
  for (int q = 0; q < 8; ++q) observable.terms.push_back({1, Pauli::on("XYZ"[q % 3], q)});
  const CompiledCircuit compiled = compile(circuit, {&observable, 1});
  Evaluator on_cpu(compiled);
  const gpu::LoadedPlan loaded(
      small_card(), gpu::plan_values(circuit, {&observable, 1}, small_card().shape()).plan, circuit, 0, 1);
  gpu::GpuEvaluator on_gpu(loaded);
  Random random(0, Purpose::probe);
  const std::size_t size = circuit.inputs.size();
  for (const Vector& point :
       {Vector(size), Vector(size, std::numbers::pi), Vector(size, 2 * std::numbers::pi), Vector(size, 1e300),
        random_point(random, size)}) {
    Vector expected(size);
    Vector found(size);
    EXPECT_NEAR(evaluate_point(on_gpu, point, found), evaluate_point(on_cpu, point, expected), 1e-12);
    EXPECT_LT(distance(found, expected), 1e-12);
  }
}

TEST(GpuKernels, DrawFromEachLevelOfAWideState) {
  constexpr int kBits = 12;
  Random random(0, Purpose::shots);
  Vector parts(2 << kBits);
  for (double& part : parts) part = random.below(3) == 0 ? random.uniform(-1, 1) : 0;
  parts = scaled(parts, 1 / norm(parts));
  const gpu::Memory state(usual_card(), parts);
  gpu::IndexSampler sampler(usual_card());
  for (const std::uint64_t shots : {std::uint64_t{0}, kMaxShots}) {
    Vector shares(bit(kBits));
    sampler.sample(*state, kBits, shots, random, [&](Mask index, double count) {
      shares.at(index) += count / std::max(1.0, static_cast<double>(shots));
    });
    for (std::size_t i = 0; i < shares.size(); ++i) {
      const double probability = parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1];
      ASSERT_NEAR(shares[i], probability, shots == 0 ? 1e-15 : 6e-6 * std::sqrt(probability)) << i;
    }
  }
}

// An A100 lets a block have 163 KiB, and an H100 227 KiB. Other cards may have only 32.
TEST(Gpu, TilesFitTheSharedMemory) {
  for (const Precision precision : {Precision::double_, Precision::single}) {
    for (const std::size_t kibibytes : {32, 48, 64, 99, 163, 227}) {
      const gpu::Shape shape =
          gpu::shape_for({.shared_bytes = kibibytes << 10U, .most_threads = 256}, precision);
      EXPECT_LE(shape.shared_bytes(), kibibytes << 10U);
      EXPECT_GE(shape.tile_bits, kibibytes < 99 ? 9 : gpu::Shape().tile_bits);
    }
  }
}

TEST(Gpu, ALargeBatchMatchesTheCpuWithTheSameBitsOnAnyThreads) {
  constexpr std::size_t kRows = 2 * kTaskRows + 45;
  Random random(5, Purpose::probe);
  const Circuit circuit = random_circuit(random, {.qubits = 5, .gates = 40, .inputs = 5});
  const std::vector readouts = {listed(random_observable(random, 5, 3)), Observable::z(1)};
  const Vector inputs = random_point(random, 3 * kRows);
  const Vector cotangents = random_point(random, 2 * kRows);
  const auto run_on = [&](const std::string& device, int threads) {
    set_thread_count(threads);
    return Batch(circuit, readouts, {.device = device}, {3, kRows})
        .run(kRows, inputs, Vector{0.3, -2}, cotangents);
  };
  const Batch::Results found = run_on(test_device(), 1);
  EXPECT_EQ(found.parameter_gradient, run_on(test_device(), 3).parameter_gradient);
  const Batch::Results expected = run_on("cpu", 0);
  EXPECT_LT(distance(found.readouts, expected.readouts), 1e-12);
  EXPECT_LT(distance(found.input_gradients, expected.input_gradients), 1e-11);
  EXPECT_LT(distance(found.parameter_gradient, expected.parameter_gradient), 1e-9);
}

TEST(Gpu, AModelsLossMatchesTheCpuWithTheSameBitsOnAnyThreads) {
  constexpr std::size_t kRows = 2 * kTaskRows + 45;
  Random random(6, Purpose::probe);
  const Network network = quantum_network({.features = 5, .classes = 3}, 4, {});
  const FeatureMatrix features{.width = 5, .values = random_point(random, 5 * kRows)};
  Vector labels(kRows);
  for (double& label : labels) label = static_cast<double>(random.below(3));
  const Vector point = random_point(random, network.size());
  const auto results_on = [&](const std::string& device, int threads) {
    set_thread_count(threads);
    TrainingLoss loss(network, {.device = device}, features, labels);
    Vector results(point.size());
    results.push_back(loss.evaluate(point, results));
    std::ranges::copy(loss.row_losses(point), std::back_inserter(results));
    return results;
  };
  const Vector found = results_on(test_device(), 1);
  EXPECT_EQ(found, results_on(test_device(), 3));
  EXPECT_LT(distance(found, results_on("cpu", 0)), 1e-11);
}

}  // namespace
}  // namespace qnag::test
