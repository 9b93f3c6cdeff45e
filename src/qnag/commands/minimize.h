#pragma once

#include <string>

#include "qnag/commands/commands.h"

namespace qnag {

/// The circuit that the request names, or else a layered one on this many qubits.
Circuit circuit_to_minimize(const MinimizeRequest& request, int qubits, const JobContext& context);

/// For a request whose observable is this FCIDUMP.
Outcome minimize_molecule(const MinimizeRequest& request, const std::string& text, Session& session);

}  // namespace qnag
