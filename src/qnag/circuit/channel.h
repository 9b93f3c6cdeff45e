#pragma once

// Noise on one or two qubits. A product of Paulis is numbered by a digit for each qubit, which counts I, X, Y
// and Z; the first qubit has the low digit.

#include <complex>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/circuit/circuit.h"
#include "qnag/pauli/packed_pauli.h"

namespace qnag {

inline std::size_t digit_of(char letter) { return std::string_view("IXYZ").find(letter); }
Pauli pauli_of_digits(std::size_t digits);
std::size_t digits_of(const Pauli& pauli);

/// A Pauli transfer matrix: entry (P, Q) is what the expectation of Q before adds to that of P after.
struct Channel {
  int qubits = 1;
  Vector transfer;  ///< row by row

  static Channel identity(int qubits);

  [[nodiscard]] std::size_t size() const { return bit(2 * qubits); }
  [[nodiscard]] double at(std::size_t after, std::size_t before) const {
    return transfer[after * size() + before];
  }
  double& at(std::size_t after, std::size_t before) { return transfer[after * size() + before]; }

  /// It, and then another on the same qubits.
  [[nodiscard]] Channel then(const Channel& next) const;

  /// What it does to its first or second qubit, where that does not depend on the other.
  [[nodiscard]] Channel part_on(int place) const;
};

Channel side_by_side(const Channel& first, const Channel& second);

/// A Kraus operator, row by row. The first qubit is the low bit of an index.
using KrausOperator = std::vector<std::complex<double>>;

/// Kraus operators that give the channel, the likeliest first. If it is not completely positive, there are
/// none.
std::vector<KrausOperator> kraus_operators(const Channel& channel);

// Each of these throws unless it is a channel, and means what it does in Qiskit Aer.

/// rho -> (1 - p) rho + p I / 2^qubits
Channel depolarizing(double p, int qubits);
Channel amplitude_damping(double p);
Channel phase_damping(double p);

/// The last letter of a name is the first qubit's. Unless it is named, the identity has the rest.
Channel pauli_channel(const std::map<std::string, double>& probabilities);

struct Relaxation {
  double t1 = HUGE_VAL;
  double t2 = HUGE_VAL;
  double excited = 0;  ///< the probability of 1 at equilibrium

  [[nodiscard]] bool any() const { return std::isfinite(t1) || std::isfinite(t2); }
  void check() const;
  [[nodiscard]] Channel over(double duration) const;
};

Channel from_kraus(std::span<const KrausOperator> operators);
Channel from_transfer(Vector transfer);

void require_probability(double p, std::string_view name, double most = 1);

}  // namespace qnag
