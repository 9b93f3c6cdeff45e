// Every option of every command, declared once.

#include "qnag/commands/option.h"
#include "qnag/simulate/choose_method.h"

namespace qnag {
namespace {

Options joined(const std::vector<Options>& groups) {
  Options options;
  for (const Options& group : groups) options.insert(options.end(), group.begin(), group.end());
  return options;
}

Option device_option(std::string& device, const std::string& usual) {
  return {"--device", &device, "NAME",
          "cpu, gpu, or one that qnag devices lists, such as gpu:1 (default: " + usual + ")"};
}

Option explain_option(bool& explain) {
  return {"--explain", &explain, "", "Print the method, its plan and its memory to stderr"};
}

Option at_option(std::string& at) {
  return {"--at", &at, "POINT", "The inputs' values: a=1,b=2, zeros, random, or a JSON file"};
}

Options simulator_options(SimulatorFlags& simulator, const std::string& shots_help,
                          Option::Trait shots_trait = Option::kPlain) {
  return {
      {"--shots", &simulator.shots, "N", shots_help, shots_trait},
      {"--noise", &simulator.noise, "NOISE",
       "A noise model's JSON file, or KIND=P,... with any of depolarizing, depolarizing2, damping and "
       "readout"},
      {"--precision", &simulator.precision, "NAME",
       "double (default) or single, which is faster, and whose error grows with the circuit's depth"},
      {"--method", &simulator.method, "NAME", "How to simulate: " + method_names() + " (default auto)"},
      device_option(simulator.device, "cpu"),
  };
}

Options run_options(
    RunOptions& run, const std::string& usual_steps, const std::string& usual_start,
    const std::string& shots_help = "Shots for each circuit, or auto for a growing number (default: exact)") {
  const Options own = {
      {"--optimizer", &run.optimizer, "NAME,...",
       "auto-nag (default), nag, momentum, gd, adam, lbfgs, natural-nag or spsa; a list compares them"},
      {"--lr", &run.lr, "RATE,...",
       "Learning rate (default: from the measured curvature; 0.05 for adam); a list compares them"},
      {"--momentum", &run.momentum, "MU", "For nag, momentum and adam (default 0.9)"},
      {"--steps", &run.steps, "N", "Step limit (default " + usual_steps + ")"},
      {"--tolerance", &run.tolerance, "T",
       "Relative change at which a run has converged (default 1e-10); 0 runs every step"},
      {"--init", &run.init, "POINT", "x=2,y=1, zeros, random, or a JSON file (default: " + usual_start + ")",
       Option::kMayBeFile},
      {"--starts", &run.starts, "K", "Run from K seeded starts and keep the best"},
      {"--trace", &run.trace, "", "Add every step's point to the result"},
      {"--readout", &run.readout, "", "Also put each step's point on qubits and measure them"},
      {"--shot-budget", &run.shot_budget, "N", "Stop before a run takes more shots than this"},
      {"--out", &run.out, "DIR", "The run folder (default runs/NAME-1, -2, ...)"},
      {"--checkpoint-every", &run.checkpoint_every, "SECONDS",
       "Default: 2, or longer if checkpoints would take over 1% of the time"},
      {"lower", &run.bounds.lower},
      {"upper", &run.bounds.upper},
      {"command_line", &run.command_line},
  };
  return joined(
      {own, simulator_options(run.simulator, shots_help, Option::kMayBeAuto), {seed_option(run.seed)}});
}

Options table_options(TableOptions& reading) {
  return {
      {"--encoding", &reading.encoding, "NAME", "Such as windows-1252 or UTF-16 (default UTF-8)"},
      {"--header", &reading.header, "yes|no",
       "Whether the first row names the columns, where the file does not show it"},
      {"--decimal", &reading.decimal, "MARK", "A point or a comma, where the file does not show which"},
      {"--dates", &reading.dates, "ORDER",
       "dmy, mdy or ymd: what comes first in a date, where the file does not show it"},
      {"--case", &reading.case_rule, "fold|keep", "Whether words that differ only in case are the same"},
  };
}

Options model_options(ModelOptions& model) {
  return {
      {"--penalty", &model.penalty, "X",
       "The penalty's strength (default: chosen from 0.25 to 81 by validation)"},
      {"--start-width", &model.start_width, "X",
       "Scales the random start (default: chosen with the penalty, or else 1)"},
      {"--model", &model.model, "NAME", "quantum (default), logistic or least-squares"},
      {"--qubits", &model.qubits, "N", "Default: 4, or 6 above 4 classes, or 8 above 16"},
      {"--layers", &model.layers, "N", "Default 3"},
      {"--circuit", &model.circuit, "FILE",
       "Your OpenQASM circuit as the model, or zz or amplitude for a built-in encoding"},
      {"--inputs", &model.inputs, "PATTERN",
       "The circuit's inputs that take features, such as 'x*'; the others are trained"},
      {"has_fixed_ridge", &model.has_fixed_ridge},
  };
}

constexpr const char* kCircuitSteps = "2000; none with --shot-budget";

}  // namespace

Option seed_option(std::uint64_t& seed) {
  return {"--seed", &seed, "N", "Seeds every random choice (default 0)"};
}

Options options_of(TrainRequest& request) {
  const Options own = {
      {"table", &request.table, "", "A CSV file (default: the built-in Iris)"},
      {"--label", &request.label, "COLUMN",
       "The column to predict (default: the last, if it is text or named label, class, target or y)"},
      {"--drop", &request.drop, "COLUMN,...", "Columns to leave out", Option::kRepeatable},
      {"--keep", &request.keep, "COLUMN,...", "Columns to use even if they seem only to number the rows",
       Option::kRepeatable},
      {"--text", &request.text, "COLUMN,...", "Columns whose numbers are categories", Option::kRepeatable},
      {"--regress", &request.regress, "", "Predict a number, not a class"},
      {"--holdout", &request.holdout, "F",
       "The share of rows kept for testing (default 0.2, or 0 with --cv or if the model in --init may have "
       "seen them)"},
      {"--cv", &request.cv, "K", "Score by K-fold cross-validation"},
      {"--group", &request.group, "COLUMN",
       "Rows with the same value, such as one patient's, stay on one side of every split (default: an id "
       "that repeats)"},
      {"--weight", &request.weight, "COLUMN", "How much each row counts, in training and in the scores"},
      {"--balance", &request.balance, "", "Give each class the same total weight"},
      {"--batch", &request.batch, "ROWS",
       "Rows a step; 0 for all (default: all up to 20000 training rows, then 32)"},
      explain_option(request.run.explain),
      {"is_literal", &request.is_literal},
      {"groups_only_as_asked", &request.groups_only_as_asked},
  };
  return joined({own, model_options(request.model), table_options(request.reading),
                 run_options(request.run, "200; 1000 for a linear model; more with minibatches", "random")});
}

Options options_of(DescendRequest& request) {
  return joined({{{"formula", &request.formula, "",
                   "Such as '(x-1)^2 + sin(y)', or rosenbrock, bowl or ripples", Option::kRequired}},
                 run_options(request.run, "10000", "each variable between 0.5 and 0.75",
                             "For --readout (default 1000)")});
}

Options options_of(MinimizeRequest& request) {
  const Options own = {
      {"circuit", &request.circuit, "", "OpenQASM with inputs to train (default: a built-in ansatz)"},
      {"observable", &request.observable, "", "One term a line, such as 0.5 X0 Z3, or a molecule's FCIDUMP"},
      {"--ansatz", &request.ansatz, "NAME",
       "Without a circuit: efficient-su2 (default), real-amplitudes, or for a molecule uccsd (its default)"},
      {"--frozen", &request.frozen, "N", "Of a molecule: the lowest N orbitals stay full"},
      {"--active", &request.active, "E,O",
       "Of a molecule: only E electrons in O orbitals are trained, around the highest occupied one"},
      {"--occupations", &request.occupations, "N,...",
       "Of a molecule: the determinant to start from, as 2, 1 or 0 for each orbital that is not frozen"},
      {"--spin-penalty", &request.spin_penalty, "X",
       "Of a molecule: the weight in hartrees of the penalty that keeps its spin (default 0.1, and more if "
       "that fails)"},
      {"--reference", &request.run.reference, "yes|no",
       "Whether to find the exact lowest energy and compare the result with it (default yes)"},
      {"fits_signs", &request.fits_signs},
      {"sorts_orbitals", &request.sorts_orbitals},
      {"keeps_deep_defaults", &request.keeps_deep_defaults},
      {"--layers", &request.layers, "N",
       "Of the ansatz (default: one for each qubit, from 3 to 8, but 4 above 20 qubits; 1 for uccsd)"},
      explain_option(request.run.explain),
  };
  return joined({own, run_options(request.run, kCircuitSteps,
                                  "zeros from a reference state, or else random in +-0.3")});
}

Options options_of(MaxcutRequest& request) {
  const Options own = {
      {"graph", &request.graph, "", "An edge list (u v [weight] on each line), an adjacency matrix or DIMACS",
       Option::kRequired},
      {"--format", &request.format, "NAME",
       "edges, matrix, neighbours or dimacs, where the file does not show which"},
      {"--header", &request.header, "yes|no",
       "Whether an edge list's first line holds names or counts, and no edge"},
      {"--weight", &request.weight, "NAME",
       "The column or attribute that holds the weights (default: weight)"},
      {"--case", &request.case_rule, "fold|keep", "Whether names that differ only in case are one node"},
      {"--loops", &request.loops, "ignore",
       "Drop the graph's loops, even where they look like the diagonal of a QUBO"},
      {"--layers", &request.layers, "N", "Default 3, or fewer on a large graph"},
      explain_option(request.run.explain),
      {"keeps_deep_defaults", &request.keeps_deep_defaults},
      {"is_literal", &request.is_literal},
  };
  return joined({own, run_options(request.run, kCircuitSteps, "the best of six ramps")});
}

Options options_of(ResumeRequest& request) {
  return {{"run", &request.run, "", "The run's folder", Option::kRequired},
          device_option(request.device, "the run's own if it is there, or else cpu")};
}

Options options_of(PredictRequest& request) {
  const Options own = {
      {"model", &request.model, "", "A model.json, or the run's folder", Option::kRequired},
      {"table", &request.table, "", "A CSV file with the model's columns, in any order", Option::kRequired},
      {"--readouts", &request.readouts, "", "Add the circuit's readouts for each row"},
      {"--circuit-inputs", &request.circuit_inputs, "",
       "Add the inputs that make the exported circuit give those readouts"},
  };
  return joined({own,
                 table_options(request.reading),
                 simulator_options(request.simulator, "Shots for each row (default: exact)"),
                 {seed_option(request.seed)}});
}

Options options_of(EvalRequest& request) {
  const Options own = {
      {"circuit", &request.circuit, "", "OpenQASM 2 or 3; final measurements are ignored", Option::kRequired},
      {"observable", &request.observable, "", "One term a line, such as 0.5 X0 Z3", Option::kRequired},
      at_option(request.at),
      {"--gradient", &request.gradient, "", "Also the derivative by each input"},
      explain_option(request.explain),
  };
  return joined({own,
                 simulator_options(request.simulator, "Shots for each circuit (default: exact)"),
                 {seed_option(request.seed)}});
}

Options options_of(SampleRequest& request) {
  const Options own = {
      {"circuit", &request.circuit, "", "OpenQASM 2 or 3; with no measurement, every qubit is measured",
       Option::kRequired},
      at_option(request.at),
  };
  return joined({own, simulator_options(request.simulator, "Default 1000"), {seed_option(request.seed)}});
}

Options options_of(ExportRequest& request) {
  return {{"run", &request.run, "", "A run's folder, or a model.json", Option::kRequired}};
}

}  // namespace qnag
