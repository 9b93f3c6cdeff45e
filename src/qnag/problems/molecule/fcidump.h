#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/problems/molecule/molecule.h"

namespace qnag {

bool is_fcidump(std::string_view text);

/// A file of integrals, as programs write one for real, restricted orbitals.
struct Fcidump {
  std::string source;
  Integrals integrals;
  Occupations in_file_order;
  std::vector<int> labels;  ///< ORBSYM
  int state_label = 0;      ///< ISYM, or 0
  int state_line = 0;
  bool has_molpros_header = false;
  std::optional<Molecule> settled;  ///< if qnag wrote the file with its start
  std::vector<std::string> warnings;

  /// With the best start of the symmetry that the file asks for. This may add a warning.
  [[nodiscard]] Molecule molecule();
};

/// An error names its line.
Fcidump parse_fcidump(std::string_view text, const std::string& source);

/// `with_start` adds keys that only qnag reads.
std::string print_fcidump(const Molecule& molecule, bool with_start = false);

}  // namespace qnag
