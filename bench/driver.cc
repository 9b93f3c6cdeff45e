// qnag's side of the engine benchmark. It loads the workload that a JSON file describes and prints its value
// and gradient. Then for each line "THREADS SECONDS" on stdin it prints the least time of one evaluation.
// With no file it measures one core's peak rates, and with "--peak DEVICE" a GPU's.

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <memory>

#include "card_peak.h"
#include "machine_peak.h"
#include "qnag/base/interrupt.h"
#include "qnag/base/json.h"
#include "qnag/base/threads.h"
#include "qnag/learn/training_loss.h"
#include "qnag/methods/gpu/context.h"
#include "qnag/methods/gpu/devices.h"
#include "qnag/methods/state_vector/evaluator.h"
#include "qnag/problems/energy.h"
#include "qnag/qasm/qasm.h"

namespace qnag::bench {
namespace {

// Vector multiplies and multiply-adds for one tile, forward and backward.
struct StageOperations {
  double operator()(const TurnStage& stage) const {
    double count = 0;
    for (const Sweep& sweep : stage.backward()) count += std::ldexp(8 * sweep.size, sweep.bits);
    return count;
  }
  double operator()(const PhaseStage& stage) const { return 14.0 * stage.amplitudes.count; }
  double operator()(const SplitPhaseStage& stage) const {
    return 22.0 * stage.blocks.count * stage.entries.count;
  }
  double operator()(const ControlledStage& stage) const {
    return 14.0 * stage.blocks.count * stage.pairs.count;
  }
};

// What one row takes in the circuit's kernels: phase tables, sines and the classical layers are left out.
Json work_of(const Circuit& circuit, std::span<const Observable> readouts, const CompileOptions& options,
             const std::string& device) {
  std::vector<PauliSum> packed(readouts.size());
  std::ranges::transform(readouts, packed.begin(), pack);
  if (device != "cpu") {
    const gpu::Shape& shape = gpu::open_context(gpu::find_device(device), options.precision).shape();
    const gpu::DevicePlan plan = gpu::plan_values(circuit, packed, shape).plan;
    return {{"operations", plan.effort.multiply_adds},
            {"bytes_moved", plan.effort.amplitudes_moved * static_cast<double>(shape.amplitude_bytes)},
            {"plan", explain(plan)}};
  }
  const CompiledCircuit compiled = compile(circuit, packed, options);
  const Plan& plan = compiled.plan;
  double operations = std::ldexp(
      static_cast<double>(plan.readout.terms.size() + 2 * plan.readout.groups.size()), plan.entry_bits());
  double entries_moved = std::ldexp(2, plan.entry_bits());
  for (const Pass& pass : plan.passes) {
    const auto tiles = static_cast<double>(pass.tiles());
    for (const Stage& stage : pass.stages) operations += tiles * std::visit(StageOperations{}, stage);
    entries_moved += 3 * tiles * (std::ldexp(1, pass.bits_before) + std::ldexp(1, pass.bits_after));
  }
  return {{"operations", plan.rows_in_lanes ? std::ldexp(operations, -plan.lane_bits) : operations},
          {"bytes_moved",
           plan.is_one_tile ? 0 : entries_moved * 2 * static_cast<double>(compiled.kernels->vector_bytes)},
          {"plan", explain(compiled)}};
}

double peak_memory_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return 1024 * kilobytes;
}

Network network_of(const Json& workload, const Task& task) {
  if (!workload.contains("qasm")) {
    Network network = quantum_network(task, workload.at("qubits").get<int>(), {});
    network.penalty = {.encoder = 1, .head = 0.3};  // as the peers' losses have
    return network;
  }
  Network network{.features = task.features,
                  .circuit = parse_qasm(workload["qasm"].get<std::string>(), "workload").circuit,
                  .row_inputs = task.features,
                  .outputs = task.classes};
  for (int q = 0; q < workload.at("readouts"); ++q) network.readouts.push_back(Observable::z(q));
  return network;
}

void serve(Objective& objective, const Vector& point, Json reply) {
  Vector gradient(point.size());
  reply["value"] = objective.evaluate(point, gradient);
  reply["gradient"] = gradient;
  reply["peak_memory"] = peak_memory_bytes();
  std::cout << to_text(reply) << '\n' << std::flush;
  int threads = 0;
  for (double seconds = 0; std::cin >> threads >> seconds;) {
    set_thread_count(threads);
    double least = HUGE_VAL;
    const double deadline = now() + seconds;
    do {
      const double began = now();
      reply["value"] = objective.evaluate(point, gradient);
      least = std::min(least, now() - began);
    } while (now() < deadline);
    std::cout << to_text({{"seconds", least}, {"same_bits", reply["gradient"] == gradient}}) << '\n'
              << std::flush;
  }
}

void run(const Json& workload) {
  set_thread_count(workload.at("threads"));
  const SimulatorOptions simulator{
      .precision = workload.value("single", false) ? Precision::single : Precision::double_,
      .method = workload.at("device") == "cpu" ? "state-vector" : "auto",
      .device = workload.at("device")};
  const Vector point = workload.at("point");
  if (workload.contains("observable")) {
    const EnergyProblem problem(parse_qasm(workload.at("qasm").get<std::string>(), "workload").circuit,
                                parse_observable(workload["observable"].get<std::string>(), "workload"),
                                simulator);
    Energy energy(problem);
    serve(energy, point,
          work_of(problem.circuit, {&problem.observable, 1}, {.precision = simulator.precision},
                  simulator.device));
    return;
  }
  const Vector labels = workload.at("labels");
  FeatureMatrix features{.values = workload.at("features")};
  features.width = features.values.size() / labels.size();
  const Network network = network_of(workload, {features.width, workload.at("classes")});
  TrainingLoss loss(network, simulator, features, labels);
  serve(loss, point,
        work_of(network.circuit.value(), network.readouts,
                {network.row_inputs, labels.size(), simulator.precision}, simulator.device));
}

}  // namespace
}  // namespace qnag::bench

int main(int argc, char** argv) try {
  using namespace qnag;
  if (argc > 2) {
    std::cout << to_text(bench::card_peak(argv[2])) << '\n';
  } else if (argc > 1) {
    bench::run(read_json(argv[1]));
  } else {
    std::cout << to_text({{"operations", bench::multiply_adds_a_second()},
                          {"bytes_moved", bench::memory_bytes_a_second()},
                          {"target", best_kernels(Precision::double_).target}})
              << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return dynamic_cast<const qnag::InputError*>(&error) != nullptr ? 2 : 1;
}
