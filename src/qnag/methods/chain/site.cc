#include "qnag/methods/chain/site.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace qnag::chain {
namespace {

using Form = Factor::Form;
using Matrix = std::array<Pair, 2>;

// Without the standard's care for infinities, which costs more than the product.
[[gnu::always_inline]] inline Complex times(const Complex& a, const Complex& b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}
[[gnu::always_inline]] inline Complex dot(const Pair& a, const Pair& b) {
  return times(a[0], b[0]) + times(a[1], b[1]);
}
[[gnu::always_inline]] inline Pair times(const Matrix& matrix, const Pair& pair) {
  return {dot(matrix[0], pair), dot(matrix[1], pair)};
}

// a + b P
Matrix with_letter(Complex a, Complex b, char letter) {
  if (letter == 'X') return {{{a, b}, {b, a}}};
  if (letter == 'Y') return {{{a, times(b, {0, -1})}, {times(b, {0, 1}), a}}};
  return {{{a + b, 0}, {0, a - b}}};
}

Matrix diagonal(bool value, Complex there, Complex elsewhere) {
  return {{{value ? elsewhere : there, 0}, {0, value ? there : elsewhere}}};
}

// For a bond's bit of 0 and of 1. Each is linear in (1, c, s), so the derivatives of those three give its
// own.
std::array<Matrix, 2> matrices_of(const Factor& factor, double one, double cos, double sin) {
  const Matrix identity = diagonal(true, one, one);
  if (factor.form == Form::rotation) return {identity, with_letter(cos, {0, -sin}, factor.letter)};
  if (factor.form == Form::phase) return {identity, diagonal(factor.value, {cos, -sin}, one)};
  if (factor.form == Form::letter) return {identity, with_letter(0, one, factor.letter)};
  if (factor.form == Form::projector) return {diagonal(factor.value, 0, one), diagonal(factor.value, one, 0)};
  return {diagonal(true, cos, cos), with_letter(0, {0, -sin}, factor.letter)};
}

double half_angle(const Factor& factor, std::span<const double> angles) {
  return factor.angle == Factor::kNone ? 0 : angles[factor.angle] / 2;
}

std::size_t bit_at(const Factor& factor, std::size_t setting) {
  return factor.bond == Factor::kNone ? 1 : (setting >> factor.bond) & 1U;
}

// For the settings below `count`, of which `in` tells only `distinct` apart. The two halves of a CX need no
// product.
void apply(const Factor& factor, const std::array<Matrix, 2>& matrices, const Pair* in, std::size_t distinct,
           std::size_t count, Pair* out) {
  const bool is_projector = factor.form == Form::projector;
  const bool is_not = factor.form == Form::letter && factor.letter == 'X';
  for (std::size_t i = 0; i < count; ++i) {
    const Pair pair = in[i & (distinct - 1)];
    const std::size_t bit = bit_at(factor, i);
    if (is_not) {
      out[i] = {pair[bit], pair[1 - bit]};
    } else if (is_projector) {
      out[i] = (bit == 1) == factor.value ? Pair{0, pair[1]} : Pair{pair[0], 0};
    } else {
      out[i] = times(matrices[bit], pair);
    }
  }
}

// All sums of a subset of the bits.
std::vector<Index> sums_of(const std::vector<Index>& bits) {
  std::vector<Index> sums = {0};
  for (const Index added : bits) {
    for (std::size_t i = 0, count = sums.size(); i < count; ++i) sums.push_back(sums[i] + added);
  }
  return sums;
}

Face face_of(const std::vector<int>& crossing, const std::vector<int>& own) {
  std::vector<Index> passing;
  std::vector<Index> ending;
  std::vector<Index> settings;
  for (std::size_t i = 0; i < crossing.size(); ++i) {
    const auto found = std::ranges::find(own, crossing[i]);
    (found == own.end() ? passing : ending).push_back(1U << i);
    if (found != own.end()) settings.push_back(1U << (found - own.begin()));
  }
  return {sums_of(passing), sums_of(ending), sums_of(settings)};
}

}  // namespace

std::vector<Site> sites_of(TensorNetwork& network, const Line& line) {
  std::vector<Site> sites;
  std::vector<int> crossing;
  for (const int qubit : line.qubits) {
    Site& site = sites.emplace_back(Site{std::move(network.factors[qubit])});
    std::vector<int> own;
    for (Factor& factor : site.factors) {
      if (factor.bond == Factor::kNone) continue;
      const auto place = std::ranges::find(own, factor.bond) - own.begin();
      if (place == std::ssize(own)) own.push_back(factor.bond);
      factor.bond = static_cast<int>(place);
    }
    site.left = face_of(crossing, own);
    for (const int bond : own) {
      if (std::erase(crossing, bond) == 0) crossing.push_back(bond);
    }
    site.right = face_of(crossing, own);
  }
  return sites;
}

std::span<const Pair> SiteState::compute(const Site& site, std::span<const double> angles) {
  starts_ = {0, 1};
  for (std::size_t size = 1; const Factor& factor : site.factors) {
    if (factor.bond != Factor::kNone) size = std::max(size, std::size_t{2} << factor.bond);
    starts_.push_back(starts_.back() + size);
  }
  history_.resize(std::max(history_.size(), starts_.back()));
  history_[0] = {1, 0};
  for (std::size_t f = 0; f < site.factors.size(); ++f) {
    const Factor& factor = site.factors[f];
    const double half = half_angle(factor, angles);
    const std::array matrices = matrices_of(factor, 1, std::cos(half), std::sin(half));
    apply(factor, matrices, &history_[starts_[f]], starts_[f + 1] - starts_[f],
          starts_[f + 2] - starts_[f + 1], &history_[starts_[f + 1]]);
  }
  return std::span(history_).subspan(starts_[site.factors.size()], site.settings());
}

void SiteState::add_gradient(const Site& site, std::span<const double> angles, std::span<Pair> weights,
                             std::span<double> by_angle) const {
  for (std::size_t f = site.factors.size(); f-- > 0;) {
    const Factor& factor = site.factors[f];
    const double half = half_angle(factor, angles);
    std::array transposed = matrices_of(factor, 1, std::cos(half), std::sin(half));
    for (Matrix& matrix : transposed) std::swap(matrix[0][1], matrix[1][0]);
    const std::array slopes =
        matrices_of(factor, 0, -std::sin(half), std::cos(half));  // twice the derivatives
    const std::size_t before = starts_[f + 1] - starts_[f];
    const std::size_t after = starts_[f + 2] - starts_[f + 1];
    double slope = 0;
    for (std::size_t i = 0; i < after && factor.angle != Factor::kNone; ++i)
      slope +=
          dot(weights[i], times(slopes[bit_at(factor, i)], history_[starts_[f] + (i & (before - 1))])).real();
    if (factor.angle != Factor::kNone) by_angle[factor.angle] += slope;
    apply(factor, transposed, weights.data(), after, after, weights.data());
    for (std::size_t i = before; i < after; ++i)
      weights[i - before] = {weights[i - before][0] + weights[i][0], weights[i - before][1] + weights[i][1]};
  }
}

}  // namespace qnag::chain
