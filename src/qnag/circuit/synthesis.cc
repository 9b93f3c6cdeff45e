#include "qnag/circuit/synthesis.h"

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/interrupt.h"
#include "qnag/base/vectors.h"
#include "qnag/circuit/decompose.h"

namespace qnag {
namespace {

using Matrix = Eigen::MatrixXcd;
using Qubits = std::span<const int>;
constexpr Amplitude kI(0, 1);

Qubits but_top(Qubits qubits) { return qubits.first(qubits.size() - 1); }

// In M = S U, with S positive.
Matrix unitary_factor(const Matrix& matrix) {
  const Eigen::JacobiSVD<Matrix, Eigen::NoQRPreconditioner> svd(matrix,
                                                                Eigen::ComputeFullU | Eigen::ComputeFullV);
  return svd.matrixU() * svd.matrixV().adjoint();
}

// One matrix where the top qubit is 0 and another where it is 1, as `before`, then RZ on that qubit by an
// angle that the others select, then `after`.
struct Demultiplexed {
  Matrix before;
  Vector angles;
  Matrix after;

  Demultiplexed(const Matrix& at_zero, const Matrix& at_one) {
    const Eigen::ComplexSchur<Matrix> schur(at_zero * at_one.adjoint());
    after = schur.matrixU();
    before = after.adjoint() * at_one;
    for (Eigen::Index i = 0; i < before.rows(); ++i) {
      angles.push_back(-std::arg(schur.matrixT()(i, i)));
      before.row(i) *= std::polar(1.0, -angles.back() / 2);
    }
  }
};

Matrix matrix_of(const Observable& observable, int qubits) {
  const auto size = static_cast<Eigen::Index>(bit(qubits));
  Matrix matrix = Matrix::Zero(size, size);
  for (const auto& [weight, pauli] : pack(observable).terms) {
    const Amplitude factor = weight * power_of_i(pauli.y_count());
    for (Eigen::Index j = 0; j < size; ++j)
      matrix(j ^ static_cast<Eigen::Index>(pauli.x), j) += parity(j & pauli.z) ? -factor : factor;
  }
  return matrix;
}

// Only gates with angles take the controls, since the others cancel without them.
class Synthesis {
 public:
  Synthesis(Circuit& circuit, const Controls& controls)
      : circuit_(circuit), controls_(controls), one_(circuit.angles.constant(1)) {}

  // From the top qubit down, RY shares out each part's length between its halves.
  void load(const Amplitudes& state, Qubits qubits) {
    const bool is_real = std::ranges::all_of(state, [](Amplitude each) { return each.imag() == 0; });
    Vector lengths;
    Vector phases;
    for (const Amplitude amplitude : state) {
      lengths.push_back(is_real ? amplitude.real() : std::abs(amplitude));
      phases.push_back(std::arg(amplitude));
    }
    std::vector<Vector> angles(qubits.size());
    for (Vector& level : angles) {
      for (std::size_t i = 0; i < lengths.size() / 2; ++i) {
        level.push_back(2 * std::atan2(lengths[2 * i + 1], lengths[2 * i]));
        lengths[i] = std::hypot(lengths[2 * i], lengths[2 * i + 1]);
      }
      lengths.resize(level.size());
    }
    for (std::size_t q = qubits.size(); q-- > 0;)
      multiplex("ry", qubits[q], qubits.subspan(q + 1), angles[q], one_);
    if (!is_real) diagonal(phases, qubits, one_);
  }

  // The block-ZXZ decomposition (Krol and Al-Ars 2024): U = (A0 + A1) H (1 + B) H (1 + C), in direct sums.
  void unitary(const Matrix& matrix, Qubits qubits) {
    abandon_if_overdue();
    if (qubits.size() == 1) return one_qubit(matrix, qubits[0]);
    const Eigen::Index half = matrix.rows() / 2;
    const Matrix identity = Matrix::Identity(half, half);
    const Matrix x = matrix.topLeftCorner(half, half);
    const Matrix y = matrix.topRightCorner(half, half);
    const Matrix c_inverse = kI * unitary_factor(y).adjoint() * unitary_factor(x);
    const Matrix a0 = x + y * c_inverse;
    const Demultiplexed first(identity, c_inverse.adjoint());
    const Demultiplexed last(
        a0, matrix.bottomLeftCorner(half, half) + matrix.bottomRightCorner(half, half) * c_inverse);
    const Demultiplexed middle(last.before * first.after,
                               last.before * (2 * a0.adjoint() * x - identity) * first.after);
    const Qubits lower = but_top(qubits);
    unitary(first.before, lower);
    multiplex("rz", qubits.back(), lower, first.angles, one_);
    circuit_.add("h", {qubits.back()});
    unitary(middle.before, lower);
    multiplex("rz", qubits.back(), lower, middle.angles, one_);
    unitary(middle.after, lower);
    circuit_.add("h", {qubits.back()});
    multiplex("rz", qubits.back(), lower, last.angles, one_);
    unitary(last.after, lower);
  }

  // V exp(-i t D) V*, so that the time enters rotations alone.
  void evolution(const Observable& generator, Expr time, Qubits qubits) {
    const Eigen::SelfAdjointEigenSolver<Matrix> solver(matrix_of(generator, static_cast<int>(qubits.size())));
    unitary(solver.eigenvectors().adjoint(), qubits);
    diagonal(scaled({solver.eigenvalues().begin(), solver.eigenvalues().end()}, -1), qubits, time);
    unitary(solver.eigenvectors(), qubits);
  }

 private:
  void add(std::string_view gate, const std::vector<int>& on, const Vector& weights, Expr factor) {
    if (norm(weights) < 1e-15) return;
    std::vector<Expr> angles;
    for (const double weight : weights) angles.push_back(circuit_.angles.scale(weight, factor));
    circuit_.add(gate, on, angles).controls = controls_;
  }

  // With determinant 1, the first column is (e^-i(phi + lambda)/2 cos, e^i(phi - lambda)/2 sin) of theta / 2.
  void one_qubit(const Matrix& matrix, int qubit) {
    const double phase = std::arg(matrix(0, 0) * matrix(1, 1) - matrix(0, 1) * matrix(1, 0)) / 2;
    const double sum = phase - std::arg(matrix(0, 0));
    const double difference = std::arg(matrix(1, 0)) - phase;
    const double theta = 2 * std::atan2(std::abs(matrix(1, 0)), std::abs(matrix(0, 0)));
    add("u", {qubit}, {theta, sum + difference, sum - difference}, one_);
    add("gphase", {}, {phase - sum}, one_);
  }

  // A rotation by factor * angles[value of the selectors]: one for each parity of them, in Gray code's order.
  void multiplex(std::string_view gate, int target, Qubits selectors, Vector angles, Expr factor) {
    for (std::size_t step = 1; step < angles.size(); step *= 2) {
      for (std::size_t i = 0; i < angles.size(); ++i) {
        if ((i & step) != 0) continue;
        const double other = std::exchange(angles[i | step], (angles[i] - angles[i | step]) / 2);
        angles[i] = (angles[i] + other) / 2;
      }
    }
    Mask folded = 0;
    const auto fold = [&](Mask wanted) {
      for (Mask rest = std::exchange(folded, wanted) ^ wanted; rest != 0; rest &= rest - 1)
        circuit_.add("cx", {selectors[std::countr_zero(rest)], target});
    };
    for (Mask i = 0; i < angles.size(); ++i) {
      const Mask subset = i ^ (i >> 1);
      if (std::abs(angles[subset]) < 1e-15) continue;
      fold(subset);
      add(gate, {target}, {angles[subset]}, factor);
    }
    fold(0);
  }

  // exp(i factor phases[index])
  void diagonal(Vector phases, Qubits qubits, Expr factor) {
    for (; !qubits.empty(); qubits = but_top(qubits)) {
      Vector angles(phases.size() / 2);
      for (std::size_t i = 0; i < angles.size(); ++i) {
        angles[i] = phases[i + angles.size()] - phases[i];
        phases[i] += angles[i] / 2;
      }
      phases.resize(angles.size());
      multiplex("rz", qubits.back(), but_top(qubits), angles, factor);
    }
    add("gphase", {}, phases, factor);
  }

  Circuit& circuit_;
  const Controls& controls_;
  Expr one_;
};

Amplitudes state_of(const ExprGraph& graph, const Transform& load) {
  if (load.entries) return *load.entries;
  Amplitudes state;
  for (const Expr amplitude : load.angles) state.emplace_back(graph[amplitude].value);
  if (std::ranges::count(state, 0.0) == std::ssize(state))
    reject("the amplitudes of a loaded state are all 0");
  return state;
}

}  // namespace

std::optional<std::string> why_not_gates(const ExprGraph& angles, const Transform& transform) {
  constexpr std::array<std::size_t, 3> kMaxQubitsByKind = {20, 9, 8};  // some million gates
  if (transform.array >= 0) return "its entries come with each call";
  const bool has_one_time = transform.generator && transform.angles.size() == 1;
  if (!has_one_time && !std::ranges::all_of(transform.angles, [&](Expr angle) {
        return angles.constant_value(angle).has_value();
      }))
    return transform.generator ? "its weights are parameters" : "its amplitudes are parameters";
  const std::size_t most = kMaxQubitsByKind[static_cast<int>(transform.kind)];
  if (transform.qubits.size() <= most) return std::nullopt;
  return fmt::format("it has more than {} qubits{}", most,
                     transform.generator ? " and terms that do not commute; use a product formula" : "");
}

void append_as_gates(const Operation& operation, Circuit& circuit) {
  if (!operation.transform) return circuit.operations.push_back(operation);
  const Transform& transform = *operation.transform;
  if (const auto reason = why_not_gates(circuit.angles, transform)) {
    reject(
        "noise, shot gradients, the metric, a GPU and OpenQASM need gates, but {} on {} qubits cannot be "
        "written as gates, since {}",
        transform.name(), transform.qubits.size(), *reason);
  }
  Synthesis synthesis(circuit, operation.controls);
  if (transform.kind == Transform::Kind::load) {
    synthesis.load(state_of(circuit.angles, transform), transform.qubits);
  } else if (transform.kind == Transform::Kind::matrix) {
    const auto size = static_cast<Eigen::Index>(bit(static_cast<int>(transform.qubits.size())));
    synthesis.unitary(Eigen::Map<const Matrix>(transform.entries->data(), size, size).transpose(),
                      transform.qubits);
  } else if (transform.angles.size() == 1) {
    synthesis.evolution(*transform.generator, transform.angles[0], transform.qubits);
  } else {
    Observable timed = *transform.generator;
    for (std::size_t i = 0; i < timed.terms.size(); ++i)
      timed.terms[i].weight *= circuit.angles[transform.angles[i]].value;
    synthesis.evolution(timed, circuit.angles.constant(1), transform.qubits);
  }
}

Circuit as_gates(Circuit circuit) {
  if (!has_transforms(circuit)) return circuit;
  std::vector<std::size_t> firsts;  // where each operation so far begins among the gates
  return rewrite(circuit, [&](Operation operation, Circuit& out) {
    std::vector<Block> blocks;
    for (const Block* block = operation.block.get(); block != nullptr; block = block->inner.get())
      blocks.insert(blocks.begin(), *block);
    operation.block.reset();
    firsts.push_back(out.operations.size());
    append_as_gates(operation, out);
    for (const Block& block : blocks) {
      // A pass that dropped operations may have left a block that no longer fits.
      if (block.size <= firsts.size() && firsts.back() < out.operations.size())
        out.mark_block(firsts[firsts.size() - block.size], block);
    }
  });
}

bool can_be_gates(const Circuit& circuit) {
  return std::ranges::none_of(circuit.operations, [&](const Operation& operation) {
    return operation.transform && why_not_gates(circuit.angles, *operation.transform);
  });
}

}  // namespace qnag
