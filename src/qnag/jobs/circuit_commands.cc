// eval, sample and export: commands that run or write a circuit and optimize nothing.

#include <filesystem>

#include "qnag/base/files.h"
#include "qnag/base/text.h"
#include "qnag/jobs/model_export.h"
#include "qnag/jobs/model_file.h"
#include "qnag/jobs/options.h"
#include "qnag/jobs/result_file.h"
#include "qnag/jobs/run_folder.h"
#include "qnag/optimize/state.h"
#include "qnag/problems/energy.h"
#include "qnag/qasm/qasm.h"
#include "qnag/simulate/sampler.h"

namespace qnag {
namespace {

Vector point_for(const Circuit& circuit, const JobSettings& settings) {
  if (circuit.inputs.empty() && settings.init.empty()) return {};
  if (settings.init.empty()) {
    reject("{} has the inputs {}; give their values with --at, as in --at zeros or --at values.json",
           circuit.source, quote_list(circuit.inputs));
  }
  return read_point(settings.init, "--at", circuit.inputs, [&] {
    Random random(settings.seed, Purpose::start);
    return random_point(random, circuit.inputs.size(), kStartReach);
  });
}

}  // namespace

Json evaluate_circuit(const JobSettings& settings, const JobContext& context) {
  Circuit circuit = load_circuit(settings, context);
  const Hardware hardware = hardware_of(settings);
  require_static(circuit);
  const Vector point = point_for(circuit, settings);
  const EnergyProblem problem(std::move(circuit),
                              parse_observable(read_text(settings.observable), settings.observable), hardware,
                              settings.gradient);
  if (settings.explain) context.note(problem.simulation->explain());
  const std::vector<std::string>& names = problem.circuit.inputs;
  const std::uint64_t shots = shots_of(settings, problem.has_exact_value() ? 0 : kDefaultShots);

  Energy energy(problem);
  Json result = {{"method", problem.simulation->method()}};
  if (shots == 0) {
    Vector gradient(settings.gradient ? point.size() : 0);
    const double value = energy.evaluate(point, gradient);
    if (!std::isfinite(value))
      bind_inputs(problem.circuit, point);  // names the gate whose angle is undefined
    result["value"] = value;
    if (settings.gradient) result["gradient"] = named_values(names, gradient);
    return result;
  }
  Estimator& estimator = energy.estimator();
  Random random(settings.seed, Purpose::shots);
  const Estimate value = estimator.readouts(point, shots, random);
  result.update({{"value", value.values[0]}, {"std_error", value.errors[0]}});
  if (std::isnan(value.errors[0])) {
    context.note(
        fmt::format("warning: the observable needs {} bases, so a standard error needs at least {} shots",
                    estimator.groups(), 2 * estimator.groups()));
  }
  if (settings.gradient) {
    const Estimate gradient = estimator.gradient(point, Vector{1}, shots, random, true);
    result.update({{"gradient", named_values(names, gradient.values)},
                   {"gradient_std_error", named_values(names, gradient.errors)}});
  }
  result["total_shots"] = energy.shots_taken({.shots = shots}, settings.gradient);
  if (problem.has_exact_value()) result["exact_value"] = energy.evaluate(point, {});
  return result;
}

Json sample_circuit(const JobSettings& settings, const JobContext& context) {
  const Circuit circuit = load_circuit(settings, context);
  const SampleOptions options{shots_of(settings, kDefaultShots), settings.seed, hardware_of(settings)};
  const Samples samples = sample_counts(circuit, point_for(circuit, settings), options);
  Json::object_t counts;
  for (const auto& [key, count] : samples.counts) counts.emplace_back(key, count);
  return {{"method", samples.method}, {"shots", options.shots}, {"counts", std::move(counts)}};
}

std::string export_circuit(const std::string& run) {
  const std::filesystem::path path = run;
  std::error_code ignored;
  if (!is_directory(path, ignored) || exists(path / run_file::kModel, ignored))
    return export_model(load_model(run));

  const std::string source = (path / run_file::kResult).string();
  const Json result = read_result(source);
  const Json best = read_fields(source, [&] { return best_run_of(result); });
  if (best.contains("stop_reason") && best["stop_reason"] == stop::kDiverged)
    reject("{}: the run diverged, so it has no trained circuit", run);
  if (!exists(path / run_file::kCircuit, ignored)) reject("{}: this run has no circuit", run);
  Vector values;
  read_fields(source, [&] {
    for (const Json& value : best.at("parameters")) values.push_back(value.get<double>());
  });
  return write_qasm(bind_inputs(read_qasm(path / run_file::kCircuit).circuit, values));
}

}  // namespace qnag
