#include "qnag/circuit/standard_definitions.h"

#include <algorithm>
#include <map>
#include <numbers>

namespace qnag {
namespace {

constexpr double kPi = std::numbers::pi;

struct Part {
  std::string_view gate;
  std::vector<int> places;  // among the defined gate's qubits
  double angle = 0;
  bool inverse = false;
};

const std::map<std::string_view, std::vector<Part>>& definitions() {
  // clang-format off
  static const std::map<std::string_view, std::vector<Part>> table = {
      {"ccx",
       {{"h", {2}}, {"cx", {1, 2}}, {"tdg", {2}}, {"cx", {0, 2}}, {"t", {2}}, {"cx", {1, 2}}, {"tdg", {2}},
        {"cx", {0, 2}}, {"t", {1}}, {"t", {2}}, {"h", {2}}, {"cx", {0, 1}}, {"t", {0}}, {"tdg", {1}},
        {"cx", {0, 1}}}},
      {"cswap",
       {{"cx", {2, 1}}, {"ccx", {0, 1, 2}}, {"cx", {2, 1}}}},
      {"rccx",
       {{"h", {2}}, {"t", {2}}, {"cx", {1, 2}}, {"tdg", {2}}, {"cx", {0, 2}}, {"t", {2}}, {"cx", {1, 2}},
        {"tdg", {2}}, {"h", {2}}}},
      {"rc3x",
       {{"h", {3}}, {"t", {3}}, {"cx", {2, 3}}, {"tdg", {3}}, {"h", {3}}, {"cx", {0, 3}}, {"t", {3}},
        {"cx", {1, 3}}, {"tdg", {3}}, {"cx", {0, 3}}, {"t", {3}}, {"cx", {1, 3}}, {"tdg", {3}}, {"h", {3}},
        {"t", {3}}, {"cx", {2, 3}}, {"tdg", {3}}, {"h", {3}}}},
      {"c3x",
       {{"h", {3}}, {"p", {0}, kPi / 8}, {"p", {1}, kPi / 8}, {"p", {2}, kPi / 8}, {"p", {3}, kPi / 8},
        {"cx", {0, 1}}, {"p", {1}, -kPi / 8}, {"cx", {0, 1}}, {"cx", {1, 2}}, {"p", {2}, -kPi / 8},
        {"cx", {0, 2}}, {"p", {2}, kPi / 8}, {"cx", {1, 2}}, {"p", {2}, -kPi / 8}, {"cx", {0, 2}},
        {"cx", {2, 3}}, {"p", {3}, -kPi / 8}, {"cx", {1, 3}}, {"p", {3}, kPi / 8}, {"cx", {2, 3}},
        {"p", {3}, -kPi / 8}, {"cx", {0, 3}}, {"p", {3}, kPi / 8}, {"cx", {2, 3}}, {"p", {3}, -kPi / 8},
        {"cx", {1, 3}}, {"p", {3}, kPi / 8}, {"cx", {2, 3}}, {"p", {3}, -kPi / 8}, {"cx", {0, 3}},
        {"h", {3}}}},
      {"c3sqrtx",
       {{"h", {3}}, {"cp", {0, 3}, kPi / 8}, {"h", {3}}, {"cx", {0, 1}}, {"h", {3}},
        {"cp", {1, 3}, -kPi / 8}, {"h", {3}}, {"cx", {0, 1}}, {"h", {3}}, {"cp", {1, 3}, kPi / 8},
        {"h", {3}}, {"cx", {1, 2}}, {"h", {3}}, {"cp", {2, 3}, -kPi / 8}, {"h", {3}}, {"cx", {0, 2}},
        {"h", {3}}, {"cp", {2, 3}, kPi / 8}, {"h", {3}}, {"cx", {1, 2}}, {"h", {3}},
        {"cp", {2, 3}, -kPi / 8}, {"h", {3}}, {"cx", {0, 2}}, {"h", {3}}, {"cp", {2, 3}, kPi / 8},
        {"h", {3}}}},
      {"c4x",
       {{"h", {4}}, {"cp", {3, 4}, kPi / 2}, {"h", {4}}, {"rc3x", {0, 1, 2, 3}}, {"h", {4}},
        {"cp", {3, 4}, -kPi / 2}, {"h", {4}}, {"rc3x", {0, 1, 2, 3}, 0, true}, {"c3sqrtx", {0, 1, 2, 4}}}},
  };
  // clang-format on
  return table;
}

}  // namespace

bool append_standard_definition(const Operation& operation, Circuit& circuit) {
  const auto found = definitions().find(operation.gate->name);
  if (found == definitions().end()) return false;
  const std::vector<Part>& parts = found->second;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Part& part = parts[operation.inverse ? parts.size() - 1 - i : i];
    Operation inner{.gate = find_gate(part.gate), .inverse = operation.inverse != part.inverse};
    if (inner.gate->angles > 0) inner.angles[0] = circuit.angles.constant(part.angle);
    std::ranges::transform(part.places, inner.qubits.begin(),
                           [&](int place) { return operation.qubits[place]; });
    if (!append_standard_definition(inner, circuit)) circuit.operations.push_back(inner);
  }
  return true;
}

}  // namespace qnag
