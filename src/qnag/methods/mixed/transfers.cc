#include "qnag/methods/mixed/transfers.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_map>

#include "qnag/base/interrupt.h"
#include "qnag/circuit/decompose.h"
#include "qnag/lowering/dynamic.h"
#include "qnag/methods/mixed/kernels.h"

namespace qnag::mixed {
namespace {

const Contraction& by_rows() {
  static const Contraction rows{Gather::rows(kPaulis, kPaulis), kPaulis};
  return rows;
}

void multiply(const Transfer& left, const Transfer& right, Transfer& product) {
  by_rows().forward(right.data(), left.data(), product.data());
}

Transfer transposed_times(const Transfer& left, const Transfer& right) {
  Transfer product{};
  by_rows().add_products(left.data(), right.data(), product.data());
  return product;
}

Transfer transposed(const Transfer& matrix) { return transposed_times(matrix, Transfer::identity()); }

// A rotation about P by t makes each product Q that anticommutes with P into cos(t) Q + sin(t) i P Q. So it
// turns four planes, in each of which the second product is i P times the first.
using Plane = std::array<std::size_t, 2>;

const std::vector<Plane>& planes_of(std::size_t digits) {
  static const auto all = [] {
    std::array<std::vector<Plane>, kPaulis> planes;
    for (std::size_t pair = 0; pair < kPaulis * kPaulis; ++pair) {
      const Pauli axis = pauli_of_digits(pair / kPaulis);
      const Pauli turned = pauli_of_digits(pair % kPaulis);
      if (product_phase(axis, turned) == 3)
        planes[pair / kPaulis].push_back({pair % kPaulis * kPaulis, digits_of(axis ^ turned) * kPaulis});
    }
    return planes;
  }();
  return all[digits];
}

void rotate(std::size_t digits, double angle, Transfer& matrix) {
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  for (const Plane& plane : planes_of(digits)) {
    const std::size_t first = plane[0];
    const std::size_t second = plane[1];
#pragma omp simd
    for (std::size_t i = 0; i < kPaulis; ++i) {
      const double one = matrix[first + i];
      const double other = matrix[second + i];
      matrix[first + i] = cosine * one + sine * other;
      matrix[second + i] = cosine * other - sine * one;
    }
  }
}

double rotation_slope(std::size_t digits, const Transfer& rotated, const Transfer& by_entry) {
  const auto row = [](const Transfer& matrix, std::size_t start) {
    return std::span(matrix).subspan(start, kPaulis);
  };
  double slope = 0;
  for (const auto [first, second] : planes_of(digits))
    slope +=
        dot(row(by_entry, first), row(rotated, second)) - dot(row(by_entry, second), row(rotated, first));
  return slope;
}

// Calls visit(entry of the block's matrix, entry of the channel's) wherever a channel on these places has
// one.
template <class Visit>
void for_each_entry(const FewQubits& places, const Visit& visit) {
  const std::size_t low = bit(2 * places.front());
  const std::size_t high = 4 / low;
  const auto digits = [&](std::size_t own, std::size_t other) {
    return own % 4 * low + (own / 4 + other) * high;
  };
  const std::size_t size = places.size() == 1 ? 4 : kPaulis;
  for (std::size_t other = 0; other < kPaulis / size; ++other) {
    for (std::size_t after = 0; after < size; ++after) {
      for (std::size_t before = 0; before < size; ++before)
        visit(digits(after, other) * kPaulis + digits(before, other), after * size + before);
    }
  }
}

void embed(std::span<const double> entries, const FewQubits& places, Transfer& matrix) {
  matrix.fill(0);
  for_each_entry(places, [&](std::size_t place, std::size_t own) { matrix[place] = entries[own]; });
}

}  // namespace

const Transfer& Transfer::identity() {
  static const Transfer matrix = [] {
    Transfer made{};
    for (std::size_t i = 0; i < kPaulis; ++i) made[i * kPaulis + i] = 1;
    return made;
  }();
  return matrix;
}

// All that is constant between two trained factors becomes one.
class Transfers::Builder {
 public:
  Builder(const Circuit& circuit, Transfers& built) : circuit_(circuit), built_(built) {}

  void add_block(const FewQubits& qubits, std::span<const Member> members) {
    abandon_if_overdue();
    first_qubit_ = qubits.front();
    built_.factors_.emplace_back();
    for (const Member& member : members) member.gate != nullptr ? add(*member.gate) : add(*member.event);
    close_constant();
  }

  std::vector<AffineExpr> angles;

 private:
  [[nodiscard]] int place_of(int qubit) const { return qubit == first_qubit_ ? 0 : 1; }

  void add(const Operation& gate) {
    const std::vector<int> qubits = gate.touched();
    for (PauliRotation& rotation : pauli_rotations(circuit_.angles, on_lowest_qubits(gate))) {
      std::size_t digits = 0;
      for (int i = 0; i < std::ssize(qubits); ++i)
        digits += digit_of(rotation.pauli.letter(i)) << (2 * place_of(qubits[i]));
      if (rotation.angle.is_constant()) {
        rotate(digits, rotation.angle.constant, constant_);
        continue;
      }
      add_trained({Factor::Kind::rotation, angles.size(), digits});
      angles.push_back(std::move(rotation.angle));
    }
  }

  void add(const Event& event) {
    FewQubits places;
    for (const int qubit : event.qubits) places.push_back(place_of(qubit));
    if (event.trained_transfer.empty()) {
      Transfer channel{};
      embed((event.is_noise() ? event.channel : channel_of(event.kind))->transfer, places, channel);
      return multiply(channel, Transfer(constant_), constant_);
    }
    add_trained({Factor::Kind::trained_channel, angles.size(), 0, places});
    for (const Expr entry : event.trained_transfer) angles.push_back(circuit_.angles.affine(entry));
  }

  void add_trained(const Factor& factor) {
    close_constant();
    built_.factors_.back().push_back(factor);
  }

  void close_constant() {
    if (constant_ == Transfer::identity()) return;
    const std::string_view bytes(reinterpret_cast<const char*>(constant_.data()), sizeof(constant_));
    std::vector<Transfer>& constants = built_.constants_;
    std::size_t& index =
        by_hash_.try_emplace(std::hash<std::string_view>()(bytes), constants.size()).first->second;
    if (index == constants.size() || constants[index] != constant_) {
      index = constants.size();
      constants.push_back(constant_);
    }
    built_.factors_.back().push_back({Factor::Kind::constant, index});
    constant_ = Transfer::identity();
  }

  Transfer constant_ = Transfer::identity();
  const Circuit& circuit_;
  Transfers& built_;
  std::unordered_map<std::size_t, std::size_t> by_hash_;
  int first_qubit_ = 0;
};

Transfers::Transfers(const Schedule& schedule, std::size_t row_inputs) {
  Builder builder(schedule.circuit(), *this);
  for (std::size_t i = 0; i < schedule.steps.size(); ++i)
    builder.add_block(schedule.steps[i].qubits, schedule.members[i]);
  angles_ = AngleMap(schedule.circuit(), builder.angles, row_inputs);
}

bool Transfers::is_trained(std::size_t step) const {
  return std::ranges::any_of(factors_[step],
                             [](const Factor& factor) { return factor.kind != Factor::Kind::constant; });
}

const Transfer& Transfers::dense(const Factor& factor, std::span<const double> angles, Transfer& room) const {
  if (factor.kind == Factor::Kind::constant) return constants_[factor.index];
  embed(angles.subspan(factor.index), factor.places, room);
  return room;
}

const Transfer& Transfers::matrix(std::size_t step, std::span<const double> angles,
                                  std::vector<Transfer>& products) const {
  const std::vector<Factor>& factors = factors_[step];
  products.resize(std::max(products.size(), factors.size() + 1));
  const Transfer* so_far = &Transfer::identity();
  for (std::size_t i = 0; i < factors.size(); so_far = &products[i++]) {
    const Factor& factor = factors[i];
    if (factor.kind == Factor::Kind::rotation) {
      rotate(factor.digits, angles[factor.index], products[i] = *so_far);
    } else {
      multiply(dense(factor, angles, products[i + 1]), *so_far, products[i]);
    }
  }
  return *so_far;
}

void Transfers::add_gradient(std::size_t step, std::span<const double> angles,
                             std::span<const Transfer> products, Transfer by_entry,
                             std::span<double> by_angle) const {
  Transfer room{};
  for (std::size_t i = factors_[step].size(); i-- > 0;) {
    const Factor& factor = factors_[step][i];
    if (factor.kind == Factor::Kind::rotation) {
      by_angle[factor.index] += rotation_slope(factor.digits, products[i], by_entry);
      rotate(factor.digits, -angles[factor.index], by_entry);
      continue;
    }
    if (factor.kind == Factor::Kind::trained_channel) {
      multiply(by_entry, transposed(i == 0 ? Transfer::identity() : products[i - 1]), room);
      for_each_entry(factor.places, [&](std::size_t place, std::size_t own) {
        by_angle[factor.index + own] += room[place];
      });
    }
    if (i > 0) by_entry = transposed_times(dense(factor, angles, room), by_entry);
  }
}

}  // namespace qnag::mixed
