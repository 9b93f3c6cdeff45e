#include "support/dense.h"

#include <array>
#include <limits>
#include <map>
#include <numbers>
#include <string>

#include "qnag/expr/tape.h"

namespace qnag::test {
namespace {

using Number = std::complex<double>;
using Matrix = std::array<Number, 4>;  // row by row
constexpr Number kI(0, 1);
constexpr double kPi = std::numbers::pi;

double value_of(const ExprGraph& graph, Expr expr, std::span<const double> inputs) {
  const Tape tape(graph, {&expr, 1});
  Vector values(tape.size());
  tape.evaluate(inputs.data(), {}, values.data());
  return values.back();
}

Matrix one_qubit_matrix(const std::string& name, const Vector& angles) {
  const auto phase = [](double angle) { return std::exp(kI * angle); };
  const auto u = [&](double theta, double phi, double lambda, double gamma = 0) -> Matrix {
    return {phase(gamma) * std::cos(theta / 2), -phase(gamma + lambda) * std::sin(theta / 2),
            phase(gamma + phi) * std::sin(theta / 2), phase(gamma + phi + lambda) * std::cos(theta / 2)};
  };
  const double c = std::cos(angles[0] / 2);
  const double s = std::sin(angles[0] / 2);
  const double r = std::sqrt(0.5);
  const Number plus(0.5, 0.5);
  const Number minus(0.5, -0.5);
  if (name == "id" || name == "u0") return {1, 0, 0, 1};
  if (name == "x") return {0, 1, 1, 0};
  if (name == "y") return {0, -kI, kI, 0};
  if (name == "z") return {1, 0, 0, -1};
  if (name == "h") return {r, r, r, -r};
  if (name == "sx" || name == "sqrtx") return {plus, minus, minus, plus};
  if (name == "sxdg") return {minus, plus, plus, minus};
  if (name == "rx") return {c, -kI * s, -kI * s, c};
  if (name == "ry") return {c, -s, s, c};
  if (name == "rz") return {c - kI * s, 0, 0, c + kI * s};
  if (name == "u2") return u(kPi / 2, angles[0], angles[1]);
  if (name == "u" || name == "u3") return u(angles[0], angles[1], angles[2], angles[3]);
  const std::map<std::string, double> phases = {
      {"s", kPi / 2}, {"sdg", -kPi / 2}, {"t", kPi / 4}, {"tdg", -kPi / 4}, {"p", angles[0]}};
  return {1, 0, 0, phase(phases.at(name))};
}

Amplitudes apply_pauli(const Pauli& pauli, Amplitudes state) {
  for (int qubit = 0; bit(qubit) < state.size(); ++qubit) {
    const char letter = pauli.letter(qubit);
    for (std::size_t i = 0; i < state.size() && letter != 'I'; ++i) {
      if ((i & bit(qubit)) != 0) continue;
      Number& zero = state[i];
      Number& one = state[i | bit(qubit)];
      if (letter != 'Z') std::swap(zero, one);
      if (letter != 'X') one *= letter == 'Y' ? kI : -1;
      if (letter == 'Y') zero *= -kI;
    }
  }
  return state;
}

template <class Condition>
void rotate(const Pauli& pauli, double angle, const Condition& acts_on, Amplitudes& state) {
  const Amplitudes turned = apply_pauli(pauli, state);
  const double c = std::cos(angle / 2);
  const Number s = kI * std::sin(angle / 2);
  for (std::size_t i = 0; i < state.size(); ++i)
    state[i] = acts_on(i) ? c * state[i] - s * turned[i] : state[i];
}

bool meets(Mask index, const Controls& controls) {
  return std::ranges::all_of(controls,
                             [&](const ControlQubit& c) { return ((index & bit(c.qubit)) != 0) == c.value; });
}

// By Taylor's series, in short steps.
void evolve(const Operation& operation, const Vector& times, Amplitudes& state) {
  const Transform& evolution = *operation.transform;
  PauliSum generator;
  double reach = 0;
  for (const auto& [weight, product] : evolution.generator->terms) {
    PackedTerm term{weight * times[generator.terms.size() % times.size()]};
    for (const auto& [qubit, letter] : product.factors)
      term.pauli = term.pauli ^ Pauli::on(letter, evolution.qubits[qubit]);
    reach += std::abs(generator.terms.emplace_back(term).weight);
  }
  const int steps = 1 + static_cast<int>(reach / 3);
  for (int step = 0; step < steps; ++step) {
    Amplitudes term = state;
    for (int order = 1; order < 30; ++order) {
      Amplitudes next(state.size());
      for (const auto& [weight, pauli] : generator.terms) {
        const Amplitudes turned = apply_pauli(pauli, term);
        for (Mask i = 0; i < next.size(); ++i) next[i] -= kI * (weight / steps / order) * turned[i];
      }
      term = next;
      for (Mask i = 0; i < next.size(); ++i) state[i] += meets(i, operation.controls) ? term[i] : 0;
    }
  }
}

void apply_transform(const Circuit& circuit, const Operation& operation, std::span<const double> inputs,
                     Amplitudes& state) {
  const Transform& transform = *operation.transform;
  Vector angles;
  for (const Expr angle : transform.angles) angles.push_back(value_of(circuit.angles, angle, inputs));
  if (transform.generator) return evolve(operation, angles, state);
  if (transform.kind == Transform::Kind::matrix)
    return apply_matrix(*transform.entries, transform.qubits, operation.controls, state);
  const std::size_t size = transform.entry_count();
  Amplitudes matrix(size * size);
  for (std::size_t i = 0; i < size; ++i)
    matrix[i * size] = transform.entries ? (*transform.entries)[i] : angles[i] / norm(angles);
  apply_matrix(matrix, transform.qubits, {}, state);
}

}  // namespace

Amplitudes zero_state(int qubits) {
  Amplitudes state(bit(qubits));
  state[0] = 1;
  return state;
}

void apply_matrix(const Amplitudes& matrix, std::span<const int> qubits, const Controls& controls,
                  Amplitudes& state) {
  const std::size_t size = bit(static_cast<int>(qubits.size()));
  const Amplitudes before = state;
  for (Mask index = 0; index < state.size(); ++index) {
    if (!meets(index, controls)) continue;
    state[index] = 0;
    for (Mask column = 0; column < size; ++column) {
      Mask row = 0;
      Mask from = index;
      for (int i = 0; i < std::ssize(qubits); ++i) {
        row |= ((index >> qubits[i]) & 1) << i;
        from = (from & ~bit(qubits[i])) | ((column >> i) & 1) << qubits[i];
      }
      state[index] += matrix[row * size + column] * before[from];
    }
  }
}

void apply_dense(const Circuit& circuit, const Operation& operation, std::span<const double> inputs,
                 Amplitudes& state) {
  if (operation.transform) return apply_transform(circuit, operation, inputs, state);
  Vector angles(kMaxGateAngles);
  for (int i = 0; i < operation.gate->angles; ++i)
    angles[i] = value_of(circuit.angles, operation.angles[i], inputs);
  std::string name(operation.gate->name);
  const auto& on = operation.qubits;
  const int size = operation.gate->qubits();
  const auto controlled = [&](Mask ones, Mask zeros = 0) {
    for (const auto& [qubit, value] : operation.controls) (value ? ones : zeros) |= bit(qubit);
    return [ones, zeros](Mask index) { return (index & ones) == ones && (index & zeros) == 0; };
  };
  const auto first = [&](int count) {
    Mask mask = 0;
    for (int i = 0; i < count; ++i) mask |= bit(on[i]);
    return mask;
  };
  const auto on_last = [&](Matrix m, const auto& acts_on) {
    if (operation.inverse) m = {conj(m[0]), conj(m[2]), conj(m[1]), conj(m[3])};
    const Mask target = bit(on[size - 1]);
    for (Mask i = 0; i < state.size(); ++i) {
      if ((i & target) != 0 || !acts_on(i)) continue;
      const Number zero = state[i];
      state[i] = m[0] * zero + m[1] * state[i | target];
      state[i | target] = m[2] * zero + m[3] * state[i | target];
    }
  };
  const double angle = operation.inverse ? -angles[0] : angles[0];
  if (name == "gphase") {
    rotate({}, -2 * angle, controlled(0), state);
  } else if (name == "rxx" || name == "ryy" || name == "rzz" || name == "rzx") {
    const auto letter = [&](int i) { return Pauli::on(static_cast<char>(name[i + 1] - 'a' + 'A'), on[i]); };
    rotate(letter(0) ^ letter(1), angle, controlled(0), state);
  } else if (name.ends_with("swap")) {
    const Mask a = bit(on[size - 2]);
    const Mask b = bit(on[size - 1]);
    for (Mask i = 0; i < state.size(); ++i) {
      if (controlled(first(size - 2) | a, b)(i)) std::swap(state[i], state[i ^ a ^ b]);
    }
  } else if (name == "rccx" || name == "rc3x") {
    const Number f = name == "rccx" ? 1 : kI;
    on_last({f, 0, 0, -f}, controlled(first(size - 2), bit(on[size - 2])));
    on_last({0, -kI * f, kI * f, 0}, controlled(first(size - 1)));
  } else {
    name.erase(0, name.find_first_not_of("c34"));
    on_last(one_qubit_matrix(name, angles), controlled(first(size - 1)));
  }
}

Amplitudes dense_state(const Circuit& circuit, std::span<const double> inputs) {
  Amplitudes state = zero_state(circuit.qubits);
  for (const Operation& operation : circuit.operations) apply_dense(circuit, operation, inputs, state);
  return state;
}

Amplitudes dense_state(const Circuit& circuit, const std::vector<Rotation>& rotations,
                       std::span<const double> inputs) {
  Amplitudes state = zero_state(circuit.qubits);
  for (const Rotation& rotation : rotations) {
    double angle = rotation.angle.constant;
    for (const auto& term : rotation.angle.terms)
      angle += term.weight * value_of(circuit.angles, term.node, inputs);
    const auto meets_controls = [&](Mask index) {
      return std::ranges::all_of(rotation.controls,
                                 [&](const Control& c) { return parity(index & c.check) == c.value; });
    };
    rotate(rotation.pauli, angle, meets_controls, state);
  }
  return state;
}

double dense_expectation(const Amplitudes& state, const PauliSum& observable) {
  double sum = 0;
  for (const PackedTerm& term : observable.terms) {
    const Amplitudes turned = apply_pauli(term.pauli, state);
    for (std::size_t i = 0; i < state.size(); ++i) sum += term.weight * real(conj(state[i]) * turned[i]);
  }
  return sum;
}

double distance(std::span<const double> a, std::span<const double> b) {
  if (a.size() != b.size() || !all_finite(a) || !all_finite(b))
    return std::numeric_limits<double>::infinity();
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max(largest, std::abs(a[i] - b[i]));
  return largest;
}

}  // namespace qnag::test
