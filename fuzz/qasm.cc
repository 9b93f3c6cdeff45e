#include "qnag/qasm/qasm.h"

#include "target.h"

void qnag::fuzz::read(std::string_view text) {
  const Circuit circuit = parse_qasm(text, "fuzz").circuit;
  if (circuit.operations.size() + circuit.events.size() > 1000) return;
  final_measurements(circuit);
  const std::string written = write_qasm(circuit);
  must_succeed([&] {
    const Circuit again = parse_qasm(written, "written").circuit;
    check(again.qubits == circuit.qubits && again.inputs.size() == circuit.inputs.size());
    check(again.operations.size() >= circuit.operations.size() &&
          again.events.size() <= circuit.events.size());
  });
}
