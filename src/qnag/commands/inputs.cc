#include "qnag/commands/inputs.h"

#include <filesystem>
#include <utility>

#include "qnag/base/files.h"
#include "qnag/lowering/noise_checks.h"
#include "qnag/qasm/qasm.h"
#include "qnag/stored/circuit_file.h"

namespace qnag {

namespace embedded {
std::string_view iris_csv();
}

std::string text_of(const Source& source) { return source.text ? *source.text : read_text(source.path); }

std::string stem_of(const Source& source) { return std::filesystem::path(source.path).stem().string(); }

Circuit load_circuit(const Source& source, const JobContext& context) {
  if (const auto* const circuit = object_in<Circuit>(source)) return *circuit;
  const std::string& path = source.path;
  if (source.text ? source.text->starts_with('{') : path.ends_with(".json"))  // as a checkpoint holds one
    return read_fields(path, [&] { return circuit_from_json(parse_json(text_of(source), path), path); });
  QasmProgram program = source.text ? parse_qasm(*source.text, path) : read_qasm(path);
  for (const std::string& warning : program.warnings) context.warn(warning);
  return std::move(program.circuit);
}

void check_noise(const Circuit& circuit, const SimulatorOptions& simulator, const JobContext& context,
                 FinalMeasurements final) {
  for (const std::string& warning : noise_warnings(circuit, simulator.noise, final)) context.warn(warning);
}

ColumnReader open_table(const Source& source, const TableOptions& reading, CsvOptions options) {
  if (!reading.encoding.empty()) options.encoding = reading.encoding;
  options.header = reading.header;
  return {source.empty() ? parse_cells(embedded::iris_csv(), "Iris", options)
          : source.text  ? parse_cells(*source.text, source.path, options)
                         : read_cells(source.path, options),
          CellChoices{reading.decimal, reading.dates}};
}

}  // namespace qnag
