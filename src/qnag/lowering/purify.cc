#include <Eigen/QR>
#include <algorithm>
#include <bit>

#include "qnag/circuit/decompose.h"
#include "qnag/circuit/transform.h"
#include "qnag/lowering/dynamic.h"

namespace qnag {
namespace {

// Stinespring's isometry takes |psi>|0> to the sum of K_i |psi>|i>. Any completion makes it a unitary.
Amplitudes dilation(const std::vector<KrausOperator>& operators, Eigen::Index size) {
  using Matrix = Eigen::Matrix<Amplitude, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Matrix isometry = Matrix::Zero(size * static_cast<Eigen::Index>(std::bit_ceil(operators.size())), size);
  for (Eigen::Index i = 0; i < std::ssize(operators); ++i)
    isometry.middleRows(i * size, size) = Eigen::Map<const Matrix>(operators[i].data(), size, size);
  Matrix unitary = Eigen::HouseholderQR<Matrix>(isometry).householderQ();
  unitary.leftCols(size) = isometry;
  return {unitary.data(), unitary.data() + unitary.size()};
}

}  // namespace

std::optional<Circuit> purified(const Circuit& circuit, int max_qubits) {
  const auto channels = std::ranges::count_if(circuit.events, &Event::is_noise);
  if (circuit.qubits + channels > max_qubits || !is_static(circuit) || circuit.has_trained_noise())
    return std::nullopt;
  Circuit pure = rewrite(circuit, keep_operation, [](const Event& event, Circuit& out) {
    if (!event.is_noise()) return;
    const std::vector<KrausOperator> operators = kraus_operators(*event.channel);
    Transform unitary{.kind = Transform::Kind::matrix, .qubits = {event.qubits.begin(), event.qubits.end()}};
    for (std::size_t told = 1; told < operators.size(); told *= 2) unitary.qubits.push_back(out.qubits++);
    unitary.entries =
        std::make_shared<const Amplitudes>(dilation(operators, Eigen::Index{1} << event.qubits.size()));
    append_transform(out, std::move(unitary));
  });
  return pure.qubits <= max_qubits ? std::optional(std::move(pure)) : std::nullopt;
}

}  // namespace qnag
