#pragma once

#include <string>

#include "qnag/circuit/observable.h"
#include "qnag/commands/requests.h"
#include "qnag/lowering/add_noise.h"
#include "qnag/runs/context.h"
#include "qnag/simulate/options.h"
#include "qnag/stored/input_object.h"
#include "qnag/table/column_reader.h"

namespace qnag {

std::string text_of(const Source& source);

/// The source's object, or null if it has none of this type.
template <class T>
const T* object_in(const Source& source) {
  return source.object ? std::get_if<T>(&source.object->value) : nullptr;
}

/// The file's name without its extension. The run folder is named after it.
std::string stem_of(const Source& source);

/// Reads OpenQASM or a stored circuit, and gives the reader's warnings to the context.
Circuit load_circuit(const Source& source, const JobContext& context);

/// Throws if the noise does not fit the circuit, and warns if the noise touches nothing in it.
void check_noise(const Circuit& circuit, const SimulatorOptions& simulator, const JobContext& context,
                 FinalMeasurements final = FinalMeasurements::ignored);

/// Reads a table's cells. An empty source gives the built-in Iris.
ColumnReader open_table(const Source& source, const TableOptions& reading, CsvOptions options = {});

}  // namespace qnag
