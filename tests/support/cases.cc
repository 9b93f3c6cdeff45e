#include "support/cases.h"

#include "qnag/base/files.h"
#include "qnag/base/json.h"
#include "qnag/qasm/qasm.h"

namespace qnag::test {

std::vector<ReferenceCase> reference_cases() {
  std::vector<ReferenceCase> cases;
  for (const auto& entry : std::filesystem::directory_iterator(QNAG_EXAMPLES "/../tests/cases")) {
    if (!entry.is_directory()) continue;
    const std::filesystem::path& folder = entry.path();
    const std::string example = QNAG_EXAMPLES "/" + folder.filename().string();
    const bool is_own = exists(folder / "circuit.qasm");
    const Json expected = read_json(folder / "expected.json");
    ReferenceCase& added = cases.emplace_back();
    added.circuit = read_qasm(is_own ? (folder / "circuit.qasm").string() : example + ".qasm").circuit;
    added.observable = pack(
        parse_observable(read_text(is_own ? (folder / "observable.txt").string() : example + ".txt"), ""));
    added.ground_energy = expected["ground_energy"];
    for (const std::string& name : added.circuit.inputs) added.point.push_back(expected["parameters"][name]);
  }
  return cases;
}

}  // namespace qnag::test
