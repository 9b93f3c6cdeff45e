#include "qnag/circuit/channel.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"

namespace qnag {
namespace {

using Complex = std::complex<double>;

constexpr double kTolerance = 1e-7;  // of numbers that people have typed

// A Pauli product has one entry in each column.
struct PauliMatrix {
  Mask flip = 0;
  std::array<Complex, 4> in_column{};
};

const PauliMatrix& pauli_matrix(std::size_t digits) {
  static const auto all = [] {
    std::array<PauliMatrix, 16> matrices;
    for (std::size_t i = 0; i < matrices.size(); ++i) {
      const Pauli pauli = pauli_of_digits(i);
      matrices[i].flip = pauli.x;
      for (Mask column = 0; column < 4; ++column)
        matrices[i].in_column[column] = power_of_i(pauli.y_count() + (parity(column & pauli.z) ? 2 : 0));
    }
    return matrices;
  }();
  return all[digits];
}

// The Choi matrix C is the sum of K K* over the Kraus operators as columns, and the transfer matrix is T. In
// dimension d, C[(i, k), (j, l)] is the sum of T[P, Q] P[i, j] Q[l, k] / d. This visits each term's place in
// both, with P[i, j] Q[l, k] / d.
template <class Visit>
void for_each_choi_term(int qubits, const Visit& visit) {
  const std::size_t d = bit(qubits);
  const std::size_t size = d * d;
  for (std::size_t entry = 0; entry < size * size; ++entry) {
    const PauliMatrix& after = pauli_matrix(entry / size);
    const PauliMatrix& before = pauli_matrix(entry % size);
    for (std::size_t j = 0; j < d; ++j) {
      for (std::size_t k = 0; k < d; ++k) {
        const std::size_t row = (j ^ after.flip) * d + k;
        const std::size_t column = j * d + (k ^ before.flip);
        visit(entry, row * size + column, after.in_column[j] * before.in_column[k] / static_cast<double>(d));
      }
    }
  }
}

KrausOperator times(const std::vector<Complex>& matrix, const KrausOperator& column) {
  KrausOperator product(column.size());
  for (std::size_t i = 0; i < column.size(); ++i) {
    for (std::size_t j = 0; j < column.size(); ++j) product[i] += matrix[i * column.size() + j] * column[j];
  }
  return product;
}

Channel diagonal_channel(double xy, double z, double z_offset) {
  return {1, {1, 0, 0, 0, 0, xy, 0, 0, 0, 0, xy, 0, z_offset, 0, 0, z}};
}

void require_trace_preserving(const Channel& channel, std::string_view what) {
  for (std::size_t before = 0; before < channel.size(); ++before) {
    const double miss = std::abs(channel.at(0, before) - (before == 0 ? 1 : 0));
    if (!(miss < kTolerance)) reject("the channel is not trace preserving: {}, by {:.2g}", what, miss);
  }
}

}  // namespace

Pauli pauli_of_digits(std::size_t digits) {
  return Pauli::on("IXYZ"[digits % 4], 0) ^ Pauli::on("IXYZ"[digits / 4], 1);
}

std::size_t digits_of(const Pauli& pauli) {
  return digit_of(pauli.letter(0)) + 4 * digit_of(pauli.letter(1));
}

Channel Channel::identity(int qubits) {
  Channel channel{qubits, Vector(bit(4 * qubits))};
  for (std::size_t i = 0; i < channel.size(); ++i) channel.at(i, i) = 1;
  return channel;
}

Channel Channel::then(const Channel& next) const {
  Channel both{qubits, Vector(transfer.size())};
  for (std::size_t after = 0; after < size(); ++after) {
    for (std::size_t between = 0; between < size(); ++between)
      add_scaled(std::span(both.transfer).subspan(after * size(), size()), next.at(after, between),
                 std::span(transfer).subspan(between * size(), size()));
  }
  return both;
}

Channel Channel::part_on(int place) const {
  Channel part = identity(1);
  for (std::size_t entry = 0; entry < part.transfer.size(); ++entry)
    part.transfer[entry] = at(entry / 4 << (2 * place), entry % 4 << (2 * place));
  return part;
}

Channel side_by_side(const Channel& first, const Channel& second) {
  Channel both = Channel::identity(2);
  for (std::size_t after = 0; after < both.size(); ++after) {
    for (std::size_t before = 0; before < both.size(); ++before)
      both.at(after, before) = first.at(after % 4, before % 4) * second.at(after / 4, before / 4);
  }
  return both;
}

// For any v, K = C v / sqrt(v* C v) leaves C - K K* positive and of lower rank. The heaviest column of C is
// near its leading eigenvector, so that K is near the likeliest. Unlike eigenvectors, which are arbitrary
// under depolarizing noise, these operators do not depend on rounding.
std::vector<KrausOperator> kraus_operators(const Channel& channel) {
  constexpr double kNegligible = 1e-13;
  const std::size_t size = channel.size();
  std::vector<Complex> choi(size * size);
  for_each_choi_term(channel.qubits, [&](std::size_t entry, std::size_t place, Complex factor) {
    choi[place] += channel.transfer[entry] * factor;
  });
  const auto weight = [&](std::size_t i) { return choi[i * size + i].real(); };
  std::vector<KrausOperator> operators;
  while (operators.size() < size) {
    std::size_t heaviest = 0;
    for (std::size_t i = 1; i < size; ++i) heaviest = weight(i) > 1.01 * weight(heaviest) ? i : heaviest;
    if (weight(heaviest) < kNegligible) break;
    KrausOperator probe(size);
    for (std::size_t i = 0; i < size; ++i) probe[i] = choi[i * size + heaviest];
    KrausOperator found = times(choi, probe);
    double square = 0;
    for (std::size_t i = 0; i < size; ++i) square += (std::conj(probe[i]) * found[i]).real();
    if (!(square > 0)) break;
    for (Complex& entry : found) entry /= std::sqrt(square);
    for (std::size_t i = 0; i < choi.size(); ++i) choi[i] -= found[i / size] * std::conj(found[i % size]);
    operators.push_back(std::move(found));
  }
  const bool is_whole =
      std::ranges::all_of(choi, [](Complex rest) { return std::norm(rest) < kTolerance * kTolerance; });
  return is_whole ? operators : std::vector<KrausOperator>();
}

void require_probability(double p, std::string_view name, double most) {
  if (!(p >= 0 && p <= most * (1 + 1e-12)))
    reject("{} is {}, but must be a probability from 0 to {:.4g}", name, p, most);
}

Channel depolarizing(double p, int qubits) {
  Channel channel = Channel::identity(qubits);
  const auto size = static_cast<double>(channel.size());
  require_probability(p, "depolarizing", size / (size - 1));
  for (std::size_t i = 1; i < channel.size(); ++i) channel.at(i, i) = 1 - p;
  return channel;
}

Channel amplitude_damping(double p) {
  require_probability(p, "amplitude_damping");
  return diagonal_channel(std::sqrt(std::max(0.0, 1 - p)), 1 - p, p);
}

Channel phase_damping(double p) {
  require_probability(p, "phase_damping");
  return diagonal_channel(std::sqrt(std::max(0.0, 1 - p)), 1, 0);
}

Channel pauli_channel(const std::map<std::string, double>& probabilities) {
  const std::size_t qubits = probabilities.empty() ? 1 : probabilities.begin()->first.size();
  Channel channel = Channel::identity(qubits == 2 ? 2 : 1);
  double total = 0;
  for (const auto& [name, p] : probabilities) {
    if (std::cmp_not_equal(name.size(), channel.qubits) ||
        name.find_first_not_of("IXYZ") != std::string::npos)
      reject("a Pauli error is {}, but all must have one of the letters I, X, Y and Z, or all two",
             quote(name));
    require_probability(p, name);
    total += p;
    const Pauli error =
        pauli_of_digits(digit_of(name.back()) + (qubits == 2 ? 4 * digit_of(name.front()) : 0));
    for (std::size_t i = 0; i < channel.size(); ++i)
      channel.at(i, i) -= error.commutes_with(pauli_of_digits(i)) ? 0 : 2 * p;
  }
  if (total > 1 + kTolerance || (probabilities.contains(std::string(qubits, 'I')) && total < 1 - kTolerance))
    reject("the channel is not trace preserving: its probabilities add up to {:.8g}", total);
  return channel;
}

void Relaxation::check() const {
  if (!(t1 > 0 && t2 > 0)) reject("T1 is {} and T2 is {}, but both must be positive", t1, t2);
  if (t2 > 2 * t1 * (1 + 1e-12)) reject("T2 is {}, but cannot be above twice T1, which is {}", t2, t1);
  require_probability(excited, "excited");
}

Channel Relaxation::over(double duration) const {
  const double kept = std::exp(-duration / t1);
  return diagonal_channel(std::exp(-duration / t2), kept, (1 - kept) * (1 - 2 * excited));
}

Channel from_kraus(std::span<const KrausOperator> operators) {
  const std::size_t size = operators.empty() ? 0 : operators[0].size();
  if ((size != 4 && size != 16) ||
      std::ranges::any_of(operators, [&](const KrausOperator& each) { return each.size() != size; }))
    reject("Kraus operators must all be 2 x 2, for one qubit, or all 4 x 4, for two");
  std::vector<Complex> choi(size * size);
  for (const KrausOperator& each : operators) {
    for (std::size_t i = 0; i < choi.size(); ++i) choi[i] += each[i / size] * std::conj(each[i % size]);
  }
  Channel channel{size == 4 ? 1 : 2, Vector(size * size)};
  for_each_choi_term(channel.qubits, [&](std::size_t entry, std::size_t place, Complex factor) {
    channel.transfer[entry] += (choi[place] * std::conj(factor)).real();
  });
  require_trace_preserving(channel, "the sum of K*K over its Kraus operators misses the identity");
  return channel;
}

Channel from_transfer(Vector transfer) {
  if (transfer.size() != 16 && transfer.size() != 256)
    reject("a transfer matrix must be 4 x 4, for one qubit, or 16 x 16, for two");
  const int qubits = transfer.size() == 16 ? 1 : 2;
  Channel channel{qubits, std::move(transfer)};
  require_trace_preserving(channel, "the first row of its transfer matrix misses 1, 0, 0, ...");
  if (kraus_operators(channel).empty()) reject("the transfer matrix is not completely positive");
  return channel;
}

}  // namespace qnag
