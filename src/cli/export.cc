#include "cli/command.h"
#include "cli/terminal.h"

namespace qnag::cli {

Command export_command() {
  const auto run = [](const Request& request) {
    const std::string qasm = export_circuit(request.settings.run);
    print(request.json ? to_text({{"qasm", qasm}}) + "\n" : qasm);
    return Status::done;
  };
  return {"export",
          "Write a run's trained circuit as OpenQASM 3",
          {"qnag export runs/iris-1 > iris.qasm"},
          {{"run", Flag::Type::text, "", "A run's folder, or a model.json"}},
          run};
}

}  // namespace qnag::cli
