#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/circuit/circuit.h"

namespace qnag {

/// After definitions, loops and powers are expanded.
constexpr double kMaxGates = 10'000'000;
constexpr int kMaxBits = 100'000;

struct QasmProgram {
  Circuit circuit;
  std::vector<std::string> warnings;
  std::vector<std::string> includes;  ///< the local files that were read
};

/// Reads OpenQASM 2 or 3. What qnag does not support is refused by name, with its line and column.
QasmProgram read_qasm(const std::filesystem::path& path);

/// The same for text. Local includes are refused: text has no folder.
QasmProgram parse_qasm(std::string_view text, const std::string& source);

enum class QasmUse : std::uint8_t {
  sharing,  ///< for any reader: it needs only stdgates.inc, and names that the language cannot hold get close
            ///< ones
  storing,  ///< the table's other gates stay undeclared, so qnag reads back the very same operations
  fingerprinting,  ///< checkpoints hold its hash, so this text must never change
};

std::string write_qasm(const Circuit& circuit, QasmUse use = QasmUse::sharing);

/// The names that `write_qasm` gives a circuit's inputs.
std::vector<std::string> qasm_names(const std::vector<std::string>& inputs);

}  // namespace qnag
