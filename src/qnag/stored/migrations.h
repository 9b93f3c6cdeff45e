#pragma once

// All that is done for files of formats 1 and 2 (docs/formats.md). The readers know only the present format.

#include <string>
#include <vector>

#include "qnag/base/json.h"
#include "qnag/circuit/circuit.h"
#include "qnag/problems/molecule/molecule.h"

namespace qnag {

/// These rewrite a file of any format in the present one. A missing key throws as `Json::at` does.
void migrate_checkpoint(Json& checkpoint);
void migrate_model(Json& model);

/// The `blocks` of a stored circuit that has `noise_on` in their place.
Json blocks_from_format_2(const Json& circuit);

/// The reverse, which a checkpoint's fingerprint still hashes. `places` has the index of each operation among
/// the stored gates.
Json noise_on_of_format_2(const Circuit& circuit, const std::vector<std::size_t>& places);

/// Whether a noise model was stored before rules that can never act were refused, and so must open with them.
bool may_have_idle_rules(const Json& noise);

/// Whether the path names a result of format 1 or 2. A molecule's angles in one are named after the
/// determinant of `with_start_of_format_2`.
bool is_result_of_format_2(const std::string& path);

/// The molecule with the starting determinant that format 2 chose. With `sorts`, its orbitals are also sorted
/// by energy, as they were in a run of that format.
Molecule with_start_of_format_2(const Molecule& molecule, bool sorts);

}  // namespace qnag
