#include "qnag/qasm/powers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>

#include "qnag/circuit/decompose.h"

namespace qnag {
namespace {

constexpr double kPi = std::numbers::pi;
using Complex = std::complex<double>;
using Matrix = std::array<Complex, 4>;  // row by row

Matrix product(const Matrix& a, const Matrix& b) {
  return {a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2],
          a[2] * b[1] + a[3] * b[3]};
}

Matrix step_matrix(const ExprGraph& angles, const Operation& operation, const GateStep& step) {
  const StepQubits on = step_qubits(operation, step);
  if (on.flipped >= 0) return {0, 1, 1, 0};
  const auto [pauli, angle] = step_rotation(angles, operation, step);
  const double cosine = std::cos(angle.constant / 2);
  const double sine = std::sin(angle.constant / 2);
  const Complex phase(cosine, -sine);
  if (pauli.x != 0)
    return pauli.z != 0 ? Matrix{cosine, -sine, sine, cosine}
                        : Matrix{cosine, Complex(0, -sine), Complex(0, -sine), cosine};
  if (pauli.z != 0) return {phase, 0, 0, std::conj(phase)};
  if (on.controls == 0) return {phase, 0, 0, phase};
  return on.zero_controls != 0 ? Matrix{phase, 0, 0, 1} : Matrix{1, 0, 0, phase};
}

Matrix matrix_of(std::span<const Operation> operations, const ExprGraph& angles) {
  Matrix matrix = {1, 0, 0, 1};
  for (const Operation& operation : operations) {
    std::vector<GateStep> steps = operation.gate->steps;
    if (operation.inverse) std::ranges::reverse(steps);
    for (const GateStep& step : steps)
      matrix = product(step_matrix(angles, on_lowest_qubits(operation), step), matrix);
  }
  return matrix;
}

// A phase that rounding has put just above -pi is pi.
double raise_phase(double phase, std::span<const double> powers) {
  for (const double power : powers)
    phase = power * (phase - 2 * kPi * std::ceil((phase - kPi - 1e-9) / (2 * kPi)));
  return phase;
}

Operation gate_on(std::string_view name, int qubit, Expr angle) {
  return {.gate = find_gate(name), .qubits = {qubit}, .angles = {angle}};
}

// The matrix is exp(i centre) exp(-i turn n.sigma), and a power changes only the phases along and against n.
std::vector<Operation> raise_matrix(const Matrix& matrix, std::span<const double> powers, int qubit,
                                    ExprGraph& angles) {
  const double centre = std::arg(matrix[0] * matrix[3] - matrix[1] * matrix[2]) / 2;
  const Complex top = matrix[0] * std::polar(1.0, -centre);
  const Complex bottom = matrix[2] * std::polar(1.0, -centre);
  const std::array<double, 3> axis = {-bottom.imag(), bottom.real(), -top.imag()};
  const double turn = std::atan2(std::hypot(axis[0], axis[1], axis[2]), top.real());
  const double along = raise_phase(centre - turn, powers);
  const double against = raise_phase(centre + turn, powers);
  const double tilt = std::atan2(std::hypot(axis[0], axis[1]), axis[2]);
  const double bearing = std::atan2(axis[1], axis[0]);
  std::vector<Operation> gates = {gate_on("gphase", 0, angles.constant((along + against) / 2))};
  for (const auto& [name, angle] :
       {std::pair{"rz", -bearing}, {"ry", -tilt}, {"rz", against - along}, {"ry", tilt}, {"rz", bearing}}) {
    if (angle != 0) gates.push_back(gate_on(name, qubit, angles.constant(angle)));
  }
  return gates;
}

}  // namespace

std::vector<Operation> raise_to_powers(std::span<const Operation> operations, std::span<const double> powers,
                                       int qubit, ExprGraph& angles) {
  const auto is_constant = [&](const Operation& operation) {
    return std::ranges::all_of(std::span(operation.angles).first(operation.gate->angles),
                               [&](Expr angle) { return angles.constant_value(angle).has_value(); });
  };
  if (std::ranges::all_of(operations, is_constant))
    return raise_matrix(matrix_of(operations, angles), powers, qubit, angles);

  Operation single = operations.front();
  if (operations.size() > 1 || single.gate->angles != 1) return {};
  const double period = single.gate->name.starts_with('r') ? 4 * kPi : 2 * kPi;
  Expr& angle = single.angles[0];
  if (std::exchange(single.inverse, false)) angle = angles.scale(-1, angle);
  for (const double power : powers) {
    const Expr periods =
        angles.call("ceiling", angles.subtract(angles.scale(1 / period, angle), angles.constant(0.5)));
    angle = angles.scale(power, angles.subtract(angle, angles.scale(period, periods)));
  }
  return {single};
}

}  // namespace qnag
