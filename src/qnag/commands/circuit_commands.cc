// eval, sample and export: commands that run or write a circuit and optimize nothing.

#include <filesystem>

#include "qnag/base/text.h"
#include "qnag/commands/calls.h"
#include "qnag/commands/inputs.h"
#include "qnag/problems/energy.h"
#include "qnag/qasm/qasm.h"
#include "qnag/runs/model_export.h"
#include "qnag/runs/points.h"
#include "qnag/runs/run_folder.h"
#include "qnag/simulate/counts.h"
#include "qnag/simulate/simulation.h"
#include "qnag/stored/model_file.h"
#include "qnag/stored/result_file.h"

namespace qnag {
namespace {

Vector point_for(const Circuit& circuit, const SampleRequest& request) {
  if (circuit.inputs.empty() && request.at.empty()) return {};
  if (request.at.empty()) {
    reject("{} has the inputs {}; give their values with --at, as in --at zeros or --at values.json",
           circuit.source, quote_list(circuit.inputs));
  }
  return read_point(request.at, "--at", circuit.inputs, [&] {
    Random random(request.seed, Purpose::start);
    return random_point(random, circuit.inputs.size(), kStartReach);
  });
}

}  // namespace

EvalResult evaluate_circuit(const EvalRequest& request, const JobContext& context) {
  Circuit circuit = load_circuit(request.circuit, context);
  const SimulatorOptions simulator = request.simulator.over();
  check_noise(circuit, simulator, context);
  const Vector point = point_for(circuit, request);
  const EnergyProblem problem(std::move(circuit),
                              parse_observable(text_of(request.observable), request.observable.path),
                              simulator, request.gradient);
  if (request.explain) context.note(NoteKind::plan, problem.simulation->explain());
  const std::uint64_t shots = request.simulator.shots.for_value(problem.has_exact_value());

  Energy energy(problem);
  EvalResult result{.method = std::string(problem.simulation->method())};
  if (request.gradient) result.gradient = {problem.circuit.inputs, Vector(point.size())};
  if (shots == 0) {
    result.value =
        energy.evaluate(point, result.gradient ? std::span(result.gradient->values) : std::span<double>());
    if (!std::isfinite(result.value))
      bind_inputs(problem.circuit, point);  // names the gate whose angle is undefined
    return result;
  }
  Estimator& estimator = energy.estimator();
  Random random(request.seed, Purpose::shots);
  const Estimate value = estimator.readouts(point, shots, random);
  result.value = value.values[0];
  if (std::isnan(value.errors[0])) {
    context.warn(fmt::format("the observable needs {} bases, so a standard error needs at least {} shots",
                             estimator.groups(), 2 * estimator.groups()));
  }
  if (result.gradient) {
    Estimate gradient = estimator.gradient(point, Vector{1}, shots, random, true);
    result.gradient->values = std::move(gradient.values);
    result.gradient_std_error = std::move(gradient.errors);
  }
  result.shots = {value.errors[0], problem.has_exact_value() ? energy.evaluate(point, {}) : NAN,
                  static_cast<std::int64_t>(energy.shots_taken({.shots = shots}, request.gradient))};
  return result;
}

SampleResult sample_circuit(const SampleRequest& request, const JobContext& context) {
  const Circuit circuit = load_circuit(request.circuit, context);
  const SampleOptions options{request.simulator.shots.value_or(kDefaultShots), request.seed,
                              request.simulator.over()};
  check_noise(circuit, options.simulator, context, FinalMeasurements::made);
  const auto [method, outcomes] = sample_counts(circuit, point_for(circuit, request), options);
  return {std::string(method), options.shots, outcomes.by_key()};
}

std::string export_circuit(const ExportRequest& request) {
  const std::string& run = request.run;
  const std::filesystem::path path = run;
  std::error_code ignored;
  if (!is_directory(path, ignored) || exists(path / run_file::kModel, ignored))
    return export_model(load_model(run));

  const std::string source = (path / run_file::kResult).string();
  const RunResult best = result_from_json(read_json(source), source).best();
  if (best.stop_reason == stop::kDiverged) reject("{}: the run diverged, so it has no trained circuit", run);
  if (!exists(path / run_file::kCircuit, ignored))
    reject("{}: this run has no circuit that OpenQASM can hold, or it minimized a sum over several circuits",
           run);
  if (!best.parameters || !all_finite(best.parameters->values))
    reject("{}: the file is damaged: it has no parameters", source);
  return write_qasm(bind_inputs(read_qasm(path / run_file::kCircuit).circuit, best.parameters->values));
}

}  // namespace qnag
