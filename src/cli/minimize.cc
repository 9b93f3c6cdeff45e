#include <utility>

#include "cli/summary.h"

namespace qnag::cli {

namespace {

Status run(const Request& given) {
  Request request = given;
  JobSettings& settings = request.settings;
  if (settings.observable.empty())
    std::swap(settings.circuit, settings.observable);  // one file is the observable
  if (settings.observable.empty()) reject("name an observable: qnag minimize [CIRCUIT] OBSERVABLE");
  return optimize_and_show(request);
}

}  // namespace

Command minimize_command() {
  using Type = Flag::Type;
  const std::vector<Flag> own = {
      {"circuit", Type::text, "", "OpenQASM with inputs to train (default: a built-in ansatz)", "", true},
      {"observable", Type::text, "", "One term a line, such as 0.5 X0 Z3", "", true},
      {"--ansatz", Type::text, "NAME", "Without a circuit: efficient-su2 (default) or real-amplitudes"},
      {"--layers", Type::number, "N", "Of the ansatz (default: one for each qubit, from 3 to 8)"},
      explain_flag(),
  };
  return {"minimize",
          "Find an observable's lowest energy (VQE)",
          {"qnag minimize examples/h2.qasm examples/h2.txt",
           "qnag minimize examples/ising.txt --layers 4 --starts 4",
           "qnag minimize examples/h2.qasm examples/h2.txt --shots auto"},
          joined({own, optimizer_flags("2000; none with --shot-budget", "random in +-0.3"),
                  hardware_flags("Shots for each circuit, or auto for a growing number (default: exact)")}),
          run};
}

}  // namespace qnag::cli
