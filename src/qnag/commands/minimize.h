#pragma once

#include <string>

#include "qnag/commands/commands.h"
#include "qnag/problems/molecule/molecule.h"
#include "qnag/problems/objective_sum.h"
#include "qnag/runs/comparison.h"

namespace qnag {

/// The circuit that the request names, or else a layered one on this many qubits.
Circuit circuit_to_minimize(const MinimizeRequest& request, int qubits, const JobContext& context);

/// For a request whose observable is a molecule, or its FCIDUMP.
Outcome minimize_molecule(const MinimizeRequest& request, const Molecule& molecule, Session& session);
Outcome minimize_molecule(const MinimizeRequest& request, const std::string& fcidump, Session& session);

/// The session's shots, noise, method, device and precision, where given, replace those of each term.
Outcome minimize_sum(ObjectiveSum sum, Session& session);

/// The starts for an objective of unknown scale. If there is an --init, the others lie around it.
std::vector<Vector> starts_around_init(const RunOptions& options, const std::vector<std::string>& names);

/// Sets the result of an objective that has only a value to report.
void describe_value(Candidate& candidate, const RunOptions& options, const std::vector<std::string>& names);

}  // namespace qnag
