#include "qnag/circuit/gate_names.h"

#include <algorithm>
#include <map>
#include <vector>

#include "qnag/base/lists.h"
#include "qnag/circuit/gates.h"

namespace qnag {
namespace {

// The standard gate of which "ryy_2" is a further definition. A name such as "u_1" is more likely a user's
// own.
std::string_view stem_of_copy(std::string_view name) {
  const std::string_view stem = without_copy_number(name);
  const bool is_copy =
      stem == "unitary" || stem == "r" || (stem.size() > 1 && standard_gate_qubits(stem) > 0);
  return is_copy ? stem : name;
}

}  // namespace

std::size_t standard_gate_qubits(std::string_view name) {
  static const std::map<std::string_view, std::size_t> beyond_table = {
      {"u1", 1},  {"u3", 1},  {"r", 1},     {"cu1", 2},        {"cs", 2},          {"csdg", 2},
      {"dcx", 2}, {"ecr", 2}, {"iswap", 2}, {"xx_plus_yy", 2}, {"xx_minus_yy", 2}, {"ccz", 3}};
  if (const Gate* const gate = find_gate(name); gate != nullptr && gate->name == name) return gate->qubits();
  const auto found = beyond_table.find(name);
  return found == beyond_table.end() ? 0 : found->second;
}

bool is_standard_gate(std::string_view name, std::size_t qubits) {
  const std::string_view stem = stem_of_copy(name);
  return qubits > 0 && (standard_gate_qubits(stem) == qubits || stem == "unitary");
}

std::span<const std::string_view> synonyms_of(std::string_view name) {
  // From OpenQASM, Braket, Quantinuum and PennyLane.
  static const std::vector<std::vector<std::string_view>> table = {
      {"id", "i", "identity"},
      {"x", "paulix", "not"},
      {"y", "pauliy"},
      {"z", "pauliz"},
      {"h", "hadamard"},
      {"sdg", "si"},
      {"tdg", "ti"},
      {"sx", "v"},
      {"sxdg", "vi"},
      {"p", "u1", "phase", "phaseshift"},
      {"u", "u3"},
      {"r", "prx", "u1q"},
      {"cx", "cnot"},
      {"csx", "cv"},
      {"cp", "cu1", "cphase", "cphaseshift", "controlledphaseshift"},
      {"rxx", "xx", "isingxx"},
      {"ryy", "yy", "isingyy"},
      {"rzz", "zz", "isingzz"},
      {"ccx", "toffoli", "ccnot"},
      {"cswap", "fredkin"},
      {"unitary", "qubitunitary", "controlledqubitunitary"},
  };
  const auto row = std::ranges::find_if(table, [&](const auto& names) { return contains(names, name); });
  return row == table.end() ? std::span<const std::string_view>() : *row;
}

std::string_view standard_name(std::string_view name) {
  name = stem_of_copy(name);
  if (standard_gate_qubits(name) > 0) return name;
  const auto synonyms = synonyms_of(name);
  return synonyms.empty() ? name : synonyms.front();
}

std::string_view without_copy_number(std::string_view name) {
  const std::size_t last = name.find_last_not_of("0123456789");
  const bool is_numbered =
      last != std::string_view::npos && last > 0 && last + 1 < name.size() && name[last] == '_';
  return is_numbered ? name.substr(0, last) : name;
}

}  // namespace qnag
