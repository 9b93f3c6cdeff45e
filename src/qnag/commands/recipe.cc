#include "qnag/commands/recipe.h"

#include <cmath>
#include <utility>

#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/circuit/ansatz.h"
#include "qnag/commands/inputs.h"
#include "qnag/learn/model_loss.h"

namespace qnag {

Recipe::Recipe(const Examples& examples, const TrainRequest& request, const JobContext& context)
    : Recipe(examples) {
  const ModelOptions& options = request.model;
  name_ = options.model.empty() ? "quantum" : options.model;
  qubits_ = options.qubits;
  layers_ = options.layers;
  simulator_ = request.run.simulator.over();
  has_fixed_ridge_ = options.has_fixed_ridge;
  if (const auto penalty = options.penalty; penalty && !(*penalty >= 0 && *penalty <= 1e9))
    reject("--penalty is {}, but must be from 0 to 1e9", *penalty);
  if (const auto width = options.start_width; width && !(*width > 0 && *width <= 1000))
    reject("--start-width is {}, but must be above 0 and at most 1000", *width);
  if (options.start_width && (!is_network() || !options.circuit.empty()))
    reject(
        "--start-width scales the default model's encoder, so it does not apply with --model or --circuit");
  if (name_ != "quantum" && name_ != "logistic" && name_ != "least-squares")
    reject("--model is {}, but must be quantum, logistic or least-squares", quote(name_));
  if (!is_network()) {
    if (qubits_ || layers_ || !options.circuit.empty() || request.run.explain)
      reject("--model {} has no circuit, so --qubits, --layers, --circuit and --explain do not apply", name_);
    if (!request.run.readout) request.run.simulator.require_none("--model " + name_, "need --readout");
    if (request.regress && name_ == "logistic")
      reject("--model logistic predicts classes; for --regress use quantum or least-squares");
    if (request.regress) name_ = "linear";
    if (options.penalty && name_ == "least-squares")
      reject("--model least-squares has no penalty, so --penalty does not apply");
    linear_penalty_ = options.penalty;
    simulator_ = {};
  }
  if (!options.circuit.empty() && qubits_)
    reject("--circuit settles the number of qubits, so --qubits does not apply");
  if (is_built_in_circuit(options.circuit.path)) {
    built_in_ = options.circuit.path;
  } else if (!options.circuit.empty()) {
    if (layers_) reject("{} has its own layers, so --layers does not apply", options.circuit.path);
    own_circuit_ = put_feature_inputs_first(load_circuit(options.circuit, context), options.inputs);
  }
  if (!own_circuit_ && !options.inputs.empty())
    reject("--inputs names the inputs of a circuit file, so it needs --circuit FILE");
}

Recipe Recipe::classical() const {
  Recipe recipe = *this;
  recipe.name_ = "classical";
  recipe.simulator_ = {};
  return recipe;
}

Network Recipe::quantum_network_for(const Task& task) const {
  if (own_circuit_) {
    if (own_circuit_->count == task.features) return circuit_network(task, own_circuit_->circuit);
    reject(
        "{}: --inputs matches {}, but the table gives {} (a text column gives one for each category); leave "
        "some out with --drop",
        own_circuit_->circuit.source, counted(own_circuit_->count, "input"),
        counted(task.features, "feature"));
  }
  if (built_in_.empty()) return quantum_network(task, qubits_, layers_);
  if (built_in_ == "zz" && task.features > kMaxPackedQubits)
    reject("--circuit zz needs a qubit for each of the {} features; try --circuit amplitude", task.features);
  Circuit circuit = built_in_ == "zz" ? zz_feature_map(static_cast<int>(task.features), 1)
                                      : amplitude_encoding(task.features);
  append_ansatz(circuit, "real-amplitudes", layers_.value_or(3));
  return circuit_network(task, std::move(circuit));
}

Network Recipe::network_for(const Task& task) const {
  if (name_ == "least-squares") return least_squares_network(task);
  if (name_ == "classical") return classical_network_like(quantum_network_for(task));
  Network network = is_network() ? quantum_network_for(task) : linear_network(task);
  network.penalty.head = linear_penalty_.value_or(network.penalty.head);
  if (is_network() && has_fixed_ridge_) {
    const double ridge = task.classes > 0 ? 1 : 0.3;
    network.penalty =
        network.has_encoder ? Penalty{.encoder = ridge, .head = 0.3 * ridge} : Penalty{.head = 0.01};
  }
  return network;
}

Scaling Recipe::scaling() const {
  if (!is_network()) return name_ == "least-squares" ? Scaling::min_max : Scaling::standard;
  if (name_ == "quantum" && (own_circuit_ || !built_in_.empty())) return Scaling::min_max;
  return has_fixed_ridge_ ? Scaling::unit_row : Scaling::calm_row;
}

Model Recipe::prepare(const RowList& rows) const {
  const Column& label = table_.label;
  Model model{.name = name_,
              .label = label.name,
              .classes = label.categories,
              .class_type = table_.class_type,
              .features = fit_features(table_.features, rows, scaling(), is_network()),
              .simulator = simulator_};
  model.features.has_header = table_.has_header;
  model.features.case_rule = table_.case_rule;
  if (model.features.size() == 0) reject("no feature has a value in the training rows");
  if (!label.is_text) {
    const FeatureScale target =
        fit_features({&label, 1}, rows, Scaling::standard, false).columns[0].features[0];
    model.target_mean = target.offset;
    model.target_scale = target.scale > 0 ? 1 / target.scale : 1;
  }
  model.network = network_for({model.features.size(), model.classes.size()});
  simulation_for(model);  // refuses a circuit that cannot run
  // An optimizer keeps about a hundred vectors.
  require_memory(1000.0 * static_cast<double>(model.network.size()),
                 fmt::format("training {} parameters", model.network.size()));
  return model;
}

Model Recipe::stand_in(Model model) const {
  model.simulator = {};
  Network& network = model.network;
  if (!network.circuit || !network.has_encoder) return model;
  const Task task{network.features, model.classes.size()};
  Network usual = quantum_network(task, {}, {});
  if (network.row_inputs > 2 * usual.row_inputs || network.circuit->qubits > usual.circuit->qubits + 2)
    network = std::move(usual);
  return model;
}

RunRequest Recipe::request(const Model& model, const RowList& rows) const {
  const auto make_loss = [this, &model, &rows](Team& team) {
    return loss_on_rows(model, table_, rows, is_tunable() ? examples_.merged_weights() : examples_.weights(),
                        team);
  };
  const Cost cost = simulation_for(model).cost;
  const auto count = static_cast<double>(rows.size());
  return {
      .objective = make_loss,
      .bytes = 8 * count * static_cast<double>(model.network.features) + cost.bytes,
      .step_seconds = model.network.circuit ? count * cost.cycles / kCyclesASecond / thread_count() : NAN};
}

}  // namespace qnag
