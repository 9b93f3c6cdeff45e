#include <memory>
#include <utility>

#include "cli/command.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "qnag/base/text.h"
#include "qnag/commands/result_forms.h"
#include "qnag/jobs/jobs.h"

namespace qnag::cli {
namespace {

template <class Request>
Command command(std::string name, std::string summary, std::vector<std::string> examples,
                Status (*run)(const Request&, const Call&), bool uses_all_ranks = false) {
  const auto request = std::make_shared<Request>();
  return {std::move(name),
          std::move(summary),
          std::move(examples),
          options_of(*request),
          [request, run](const Call& call) { return run(*request, call); },
          uses_all_ranks};
}

Status show(const Outcome& outcome, const Call& call) {
  if (call.context.team->rank() != 0) return Status::done;
  const JobResult& result = outcome.result;
  print(call.json ? outcome.json + "\n" : summary_of(result));
  if (outcome.status == Status::diverged && call.json) tell(printable(result.finding));
  if (outcome.status == Status::interrupted && !result.out.empty())
    tell("To go on: qnag resume " + shell_word(result.out));
  return outcome.status;
}

template <class Result>
Status show(const Result& result, const Call& call) {
  print(call.json ? json_of(result) + "\n" : summary_of(result));
  return Status::done;
}

template <class Job>
Outcome with_progress_bar(const Call& call, const Job& job) {
  std::optional<ProgressBar> bar;
  if (call.context.team->rank() == 0) bar.emplace(*call.context.progress);
  return job();
}

template <class Request>
Status optimize(const Request& request, const Call& call) {
  return show(with_progress_bar(call, [&] { return run_job(request, call.context); }), call);
}

Status minimize(const MinimizeRequest& given, const Call& call) {
  MinimizeRequest request = given;
  if (request.observable.empty())
    std::swap(request.circuit, request.observable);  // one file is the observable
  return optimize(request, call);
}

Status resume(const ResumeRequest& request, const Call& call) {
  return show(with_progress_bar(call, [&] { return resume_job(request, call.context); }), call);
}
Status evaluate(const EvalRequest& request, const Call& call) {
  return show(evaluate_circuit(request, call.context), call);
}
Status sample(const SampleRequest& request, const Call& call) {
  return show(sample_circuit(request, call.context), call);
}

Status predict(const PredictRequest& request, const Call& call) {
  const PredictResult result = predict_table(request, call.context);
  call.json ? print(json_of(result) + "\n") : write_csv(result, print);
  return Status::done;
}

Status export_run(const ExportRequest& request, const Call& call) {
  const std::string qasm = export_circuit(request);
  print(call.json ? json_of_export(qasm) + "\n" : qasm);
  return Status::done;
}

}  // namespace

std::vector<Command> all_commands() {
  return {
      command("train", "Train a quantum classifier or regressor on a table",
              {"qnag train", "qnag train penguins.csv --label species --cv 5",
               "qnag train houses.csv --label price --regress"},
              optimize<TrainRequest>, true),
      command("predict", "Apply a trained model to a table, as CSV on stdout",
              {"qnag predict runs/iris-1/model.json new.csv > predictions.csv"}, predict),
      command("descend", "Minimize a formula and draw the path",
              {"qnag descend rosenbrock", "qnag descend 'x^2' --init x=3 --optimizer nag --lr 0.1 --steps 10",
               "qnag descend bowl --optimizer gd,momentum,nag"},
              optimize<DescendRequest>, true),
      command("minimize", "Find an observable's lowest energy (VQE)",
              {"qnag minimize examples/n2.fcidump", "qnag minimize examples/h2.qasm examples/h2.txt",
               "qnag minimize examples/ising.txt --layers 4 --starts 4",
               "qnag minimize examples/h2.qasm examples/h2.txt --shots auto"},
              minimize, true),
      command("maxcut", "Cut a graph with QAOA",
              {"qnag maxcut examples/petersen.txt", "qnag maxcut examples/petersen.txt --layers 5"},
              optimize<MaxcutRequest>, true),
      command("eval", "Compute an observable's value after a circuit",
              {"qnag eval examples/h2.qasm examples/h2.txt --at zeros --gradient"}, evaluate),
      command("sample", "Run a circuit and count its outcomes",
              {"qnag sample examples/teleport.qasm --shots 10000"}, sample),
      command("export", "Write a run's trained circuit as OpenQASM 3",
              {"qnag export runs/iris-1 > iris.qasm"}, export_run),
      command("resume", "Continue a run from its checkpoint", {"qnag resume runs/digits-1"}, resume, true),
      {"devices",
       "List what --device can name",
       {"qnag devices"},
       {},
       [](const Call& call) { return show(list_devices(), call); }},
  };
}

}  // namespace qnag::cli
