#pragma once

// The names by which devices and other tools know gates, beyond the rows of the gate table.

#include <cstddef>
#include <span>
#include <string_view>

namespace qnag {

/// The qubits of the gate that has this very name in Qiskit's standard library, or 0 if there is none.
std::size_t standard_gate_qubits(std::string_view name);

/// Whether a gate of this name and size is one instruction to a device or to Aer, however it is defined.
bool is_standard_gate(std::string_view name, std::size_t qubits);

/// Whether Qiskit tells this gate apart from the table's row for it, as it does u3 from u.
inline bool is_named_apart(std::string_view name) { return name == "u1" || name == "u3" || name == "cu1"; }

/// All the names of the gate that has this one, in lower case and with Qiskit's first. There are none if it
/// has no other.
std::span<const std::string_view> synonyms_of(std::string_view name);

/// Qiskit's name for the gate that some tool knows by this lower-case one, or else the name itself.
std::string_view standard_name(std::string_view name);

/// Without the number that Qiskit's exporters add to tell definitions apart, as in "unitary_2".
std::string_view without_copy_number(std::string_view name);

}  // namespace qnag
