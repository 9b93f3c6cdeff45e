#include "qnag/methods/subspace/observable.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "qnag/base/threads.h"
#include "qnag/methods/subspace/kernels.h"

namespace qnag::subspace {
namespace {

// X^x Z^z on one side, up to its sign: each pair takes an amplitude from its second string to its first.
class Factors {
 public:
  struct Found {
    Index factor = 0;
    double sign = 0;  // 0 if it leaves the subspace
  };
  struct Factor {
    const std::vector<Pair>* pairs;
    const std::vector<bool>* negations;
    bool flips;
  };
  static constexpr Index kIdentity = 0;

  explicit Factors(const Side& side) : side_(side) { find({}); }

  Found find(const WidePauli& whole) {
    const WideMask flip = whole.x & side_.qubits();
    const WideMask check = whole.z & side_.qubits();
    const auto [entry, is_new_flip] = flips_.try_emplace(flip);
    OfFlip& of_flip = entry->second;
    if (is_new_flip) of_flip.pairs = side_.flipped(flip);
    const auto [known, is_new_check] = of_flip.by_check.try_emplace(check);
    if (!is_new_check || of_flip.pairs.empty()) return known->second;

    const auto is_odd = [&](const Pair& pair) { return common_parity(side_[pair.second], check); };
    const bool is_first_odd = is_odd(of_flip.pairs.front());
    std::vector<bool> negations(of_flip.pairs.size());
    for (std::size_t i = 0; i < negations.size(); ++i)
      negations[i] = is_odd(of_flip.pairs[i]) != is_first_odd;
    const auto [same, is_new] = of_flip.by_signs.try_emplace(std::move(negations), factors_.size());
    if (is_new) factors_.push_back({&of_flip.pairs, &same->first, !flip.empty()});
    return known->second = {same->second, is_first_odd ? -1.0 : 1.0};
  }

  const Factor& operator[](Index factor) const { return factors_[factor]; }
  [[nodiscard]] std::size_t lines() const { return side_.size(); }

 private:
  struct OfFlip {
    std::vector<Pair> pairs;
    std::unordered_map<WideMask, Found, WideMask::Hash> by_check;
    std::unordered_map<std::vector<bool>, Index> by_signs;
  };
  const Side& side_;
  std::unordered_map<WideMask, OfFlip, WideMask::Hash> flips_;
  std::vector<Factor> factors_;
};

using Weights = std::map<Index, double>;  // of the factors of one side

// Calls `visit(pair, entry)` for the sum of factors. Those of one flip add up.
template <class Visit>
void for_each_entry(const Factors& factors, const Weights& weights, const Visit& visit) {
  std::vector<std::pair<const std::vector<Pair>*, Vector>> sums;
  std::unordered_map<const std::vector<Pair>*, std::size_t> place_of;
  for (const auto& [index, weight] : weights) {
    const Factors::Factor& factor = factors[index];
    const auto [place, is_new] = place_of.try_emplace(factor.pairs, sums.size());
    if (is_new) sums.emplace_back(factor.pairs, Vector(factor.pairs->size()));
    Vector& sum = sums[place->second].second;
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += (*factor.negations)[i] ? -weight : weight;
  }
  for (const auto& [pairs, sum] : sums) {
    for (std::size_t i = 0; i < sum.size(); ++i) {
      if (sum[i] != 0) visit((*pairs)[i], sum[i]);
    }
  }
}

Product product_of(const Factors& along, const Weights& weights, const Factors::Factor& across) {
  Product product;
  for (std::size_t k = 0; k < across.pairs->size(); ++k) {
    product.to.push_back((*across.pairs)[k].first);
    product.from.push_back((*across.pairs)[k].second);
    product.weights.push_back((*across.negations)[k] ? -1 : 1);
  }
  std::vector<std::pair<Pair, double>> entries;
  std::vector<Index> next(along.lines() + 1);
  std::vector<Index> places(along.lines());
  for_each_entry(along, weights, [&](const Pair& pair, double entry) {
    entries.emplace_back(pair, entry);
    ++next[pair.first + 1];
    places[pair.second] = 1;
  });
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (Index line = 0; line < along.lines(); ++line) {
    if (std::exchange(places[line], product.used.size()) != 0) product.used.push_back(line);
    if (next[line + 1] == next[line]) continue;
    product.lines.push_back(line);
    product.ends.push_back(next[line + 1]);
  }
  product.sources.resize(entries.size());
  product.entries.resize(entries.size());
  for (const auto& [pair, entry] : entries) {
    product.sources[next[pair.first]] = places[pair.second];
    product.entries[next[pair.first]++] = entry;
  }
  return product;
}

class MatrixBuilder {
 public:
  MatrixBuilder(Factors& rows, Factors& columns) : rows_(rows), columns_(columns) {}

  void add(double weight, const WidePauli& pauli) {
    const Factors::Found row = rows_.find(pauli);
    const Factors::Found column = row.sign == 0 ? row : columns_.find(pauli);
    if (column.sign == 0) return;
    Sum& sum = weights_[{column.factor, row.factor}];
    sum.value += weight * row.sign * column.sign;
    sum.size += std::abs(weight);
  }

  RealMatrix build() const {
    std::map<Index, Weights> diagonal;  // these two by the column's factor
    std::map<Index, Weights> on_rows;
    Weights on_columns;
    for (const auto& [factors, sum] : weights_) {
      const auto [column, row] = factors;
      if (std::abs(sum.value) <= 1e-15 * sum.size) continue;
      if (!rows_[row].flips && !columns_[column].flips) {
        diagonal[column][row] = sum.value;
      } else if (row == Factors::kIdentity) {
        on_columns[column] = sum.value;
      } else {
        on_rows[column][row] = sum.value;
      }
    }
    RealMatrix matrix{diagonal_of(diagonal)};
    for (const auto& [column, weights] : on_rows)
      matrix.on_rows.push_back(product_of(rows_, weights, columns_[column]));
    if (!on_columns.empty())
      matrix.on_columns.push_back(product_of(columns_, on_columns, rows_[Factors::kIdentity]));
    return matrix;
  }

 private:
  struct Sum {
    double value = 0;
    double size = 0;  // of its terms, by which one that has cancelled is known
  };

  [[nodiscard]] Vector diagonal_of(const std::map<Index, Weights>& by_column) const {
    const std::size_t columns = columns_.lines();
    Vector diagonal(by_column.empty() ? 0 : rows_.lines() * columns);
    Vector signs(columns);
    for (const auto& [column, weights] : by_column) {
      for (std::size_t i = 0; i < columns; ++i) signs[i] = (*columns_[column].negations)[i] ? -1 : 1;
      for_each_entry(rows_, weights, [&](const Pair& row, double entry) {
        add_scaled(std::span(diagonal).subspan(row.first * columns, columns), entry, signs);
      });
    }
    return diagonal;
  }

  Factors& rows_;
  Factors& columns_;
  std::map<std::pair<Index, Index>, Sum> weights_;  // by the column's factor, and the row's
};

double cycles_of(const RealMatrix& matrix) {
  auto cycles = static_cast<double>(matrix.diagonal.size());
  for (const auto* products : {&matrix.on_rows, &matrix.on_columns}) {
    for (const Product& product : *products) {
      const auto across = static_cast<double>(product.to.size());
      cycles += static_cast<double>(product.entries.size()) * std::max(2.0, across / 8) +
                across * static_cast<double>(product.lines.size() + product.used.size());
    }
  }
  return cycles;
}

std::size_t bytes_of(const RealMatrix& matrix) {
  const auto held = [](const auto&... lists) { return ((lists.capacity() * sizeof(lists[0])) + ...); };
  std::size_t bytes = held(matrix.diagonal);
  for (const auto* products : {&matrix.on_rows, &matrix.on_columns}) {
    for (const Product& each : *products)
      bytes += held(each.to, each.from, each.weights, each.lines, each.ends, each.sources, each.entries,
                    each.used);
  }
  return bytes;
}

}  // namespace

std::vector<FramedTerm> framed_terms(const Observable& observable, const WideFrame& frame) {
  std::vector<FramedTerm> terms;
  terms.reserve(observable.terms.size());
  for (const auto& [weight, product] : observable.terms) {
    WidePauli pauli;
    for (const auto& [qubit, letter] : product.factors) {
      if (letter != 'Z') pauli.x.flip(qubit);
      if (letter != 'X') pauli.z.flip(qubit);
    }
    auto image = frame.image(pauli);
    terms.push_back({weight * image.sign(), std::move(image.pauli)});
  }
  return terms;
}

Operator::Operator(std::span<const FramedTerm> terms, const Side& rows, const Side& columns, bool is_complex)
    : rows_(rows.size()), columns_(columns.size()) {
  Factors row_factors(rows);
  Factors column_factors(columns);
  MatrixBuilder real(row_factors, column_factors);
  MatrixBuilder imaginary(row_factors, column_factors);
  const WideMask moving = rows.qubits() | columns.qubits();
  for (const auto& [weight, pauli] : terms) {
    const bool is_real = pauli.y_count() % 2 == 0;
    if ((pauli.x & moving) == pauli.x && (is_real || is_complex))
      (is_real ? real : imaginary).add(pauli.is_negated() ? -weight : weight, pauli);
  }
  real_ = real.build();
  imaginary_ = imaginary.build();
  cycles_ = (is_complex ? 2 : 1) * (cycles_of(real_) + cycles_of(imaginary_));
}

std::size_t Operator::products() const {
  return real_.on_rows.size() + real_.on_columns.size() + imaginary_.on_rows.size() +
         imaginary_.on_columns.size();
}

std::size_t Operator::bytes() const { return bytes_of(real_) + bytes_of(imaginary_); }

// A thread owns a range of the result. Each of its numbers has the same terms in the same order in any range.
void Operator::add(const RealMatrix& matrix, std::span<const double> in, double* out) const {
  constexpr double kMinThreadedCycles = 2e5;
  const std::size_t parts = cycles_ < kMinThreadedCycles ? 1 : thread_count();
  const auto add_products =
      in.size() > rows_ * columns_ ? kernels().add_complex_products : kernels().add_real_products;
  const auto add_all = [&](const std::vector<Product>& products, const Strides& strides) {
    if (products.empty()) return;
    parallel_for_if(parts > 1, parts, [&](std::size_t part, int) {
      add_products(products, strides, {part, parts}, in.data(), out);
    });
  };
  add_all(matrix.on_rows, {columns_, 1, columns_});
  add_all(matrix.on_columns, {1, columns_, rows_});
}

void Operator::apply(std::span<const double> state, std::span<double> applied) const {
  const Vector& diagonal = real_.diagonal;  // the imaginary part has none
  const bool is_complex = state.size() > rows_ * columns_;
  if (diagonal.empty()) std::ranges::fill(applied, 0);
  for (std::size_t i = 0; !is_complex && i < diagonal.size(); ++i) applied[i] = diagonal[i] * state[i];
  for (std::size_t i = 0; is_complex && i < 2 * diagonal.size(); ++i) applied[i] = diagonal[i / 2] * state[i];
  add(real_, state, applied.data());
  if (imaginary_.on_rows.empty() && imaginary_.on_columns.empty()) return;
  Vector times_i(state.size());
  for (std::size_t i = 0; i < state.size(); i += 2) {
    times_i[i] = -state[i + 1];
    times_i[i + 1] = state[i];
  }
  add(imaginary_, times_i, applied.data());
}

}  // namespace qnag::subspace
