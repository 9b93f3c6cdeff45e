#include "qnag/circuit/gates.h"

#include <algorithm>
#include <unordered_map>

namespace qnag {

int Gate::controls() const {
  int count = 0;
  const auto has = [&](std::string_view letters) {
    return std::ranges::any_of(steps, [&](const GateStep& step) {
      return letters.find(step.pattern[count]) != std::string_view::npos;
    });
  };
  while (count + 1 < qubits() && has("c") && !has("XYZN")) ++count;
  return count;
}

std::span<const Gate> gate_table() {
  // A step of controls alone multiplies by exp(-i t / 2), so a phase of p is t = -2 p.
  // U(theta, phi, lambda) = P(phi) RY(theta) P(lambda), and H = RY(pi / 2) Z.
  static const std::vector<Gate> table = {
      {"gphase", 1, {{"", 0, {-2}}}},
      {"id", 0, {{"I"}}},
      {"u0", 1, {{"I"}}},
      {"x", 0, {{"N"}}},
      {"y", 0, {{"Y", 1}, {"I", -1}}},
      {"z", 0, {{"c", -2}}},
      {"h", 0, {{"c", -2}, {"Y", 0.5}}},
      {"s", 0, {{"c", -1}}},
      {"sdg", 0, {{"c", 1}}},
      {"t", 0, {{"c", -0.5}}},
      {"tdg", 0, {{"c", 0.5}}},
      {"sx", 0, {{"X", 0.5}, {"I", -0.5}}},
      {"sxdg", 0, {{"X", -0.5}, {"I", 0.5}}},
      {"rx", 1, {{"X", 0, {1}}}},
      {"ry", 1, {{"Y", 0, {1}}}},
      {"rz", 1, {{"Z", 0, {1}}}},
      {"p", 1, {{"c", 0, {-2}}}},
      {"u2", 2, {{"c", 0, {0, -2}}, {"Y", 0.5}, {"c", 0, {-2}}}},
      {"u", 3, {{"c", 0, {0, 0, -2}}, {"Y", 0, {1}}, {"c", 0, {0, -2}}}},
      {"cx", 0, {{"cN"}}},
      {"cy", 0, {{"cc", 1}, {"cN"}, {"cc", -1}}},
      {"cz", 0, {{"cc", -2}}},
      {"ch", 0, {{"cc", -2}, {"cY", 0.5}}},
      {"csx", 0, {{"cX", 0.5}, {"cI", -0.5}}},
      {"crx", 1, {{"cX", 0, {1}}}},
      {"cry", 1, {{"cY", 0, {1}}}},
      {"crz", 1, {{"cZ", 0, {1}}}},
      {"cp", 1, {{"cc", 0, {-2}}}},
      {"cu3", 3, {{"cc", 0, {0, 0, -2}}, {"cY", 0, {1}}, {"cc", 0, {0, -2}}}},
      {"cu", 4, {{"cc", 0, {0, 0, -2}}, {"cY", 0, {1}}, {"cc", 0, {0, -2}}, {"cI", 0, {0, 0, 0, -2}}}},
      {"swap", 0, {{"cN"}, {"Nc"}, {"cN"}}},
      {"rxx", 1, {{"XX", 0, {1}}}},
      {"ryy", 1, {{"YY", 0, {1}}}},
      {"rzz", 1, {{"ZZ", 0, {1}}}},
      {"rzx", 1, {{"ZX", 0, {1}}}},
      {"ccx", 0, {{"ccN"}}},
      {"cswap", 0, {{"INc"}, {"ccN"}, {"INc"}}},
      // Toffoli gates up to relative phases: Z on the target, then iX where the last control is set too.
      {"rccx", 0, {{"cIc", -2}, {"ccX", -1}}},
      {"rc3x", 0, {{"ccIZ", -1}, {"cccX", -1}}},
      {"c3x", 0, {{"cccN"}}},
      {"c3sqrtx", 0, {{"cccX", 0.5}, {"cccI", -0.5}}},
      {"c4x", 0, {{"ccccN"}}},
  };
  return table;
}

const Gate* find_gate(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Gate*> rows;
    for (const Gate& gate : gate_table()) rows[gate.name] = &gate;
    for (const auto& [alias, row] : {std::pair{"U", "u"},
                                     {"u3", "u"},
                                     {"u1", "p"},
                                     {"phase", "p"},
                                     {"CX", "cx"},
                                     {"cu1", "cp"},
                                     {"cphase", "cp"}}) {
      rows[alias] = rows.at(row);
    }
    return rows;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace qnag
