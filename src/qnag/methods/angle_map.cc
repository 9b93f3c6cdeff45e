#include "qnag/methods/angle_map.h"

#include <algorithm>
#include <numeric>

#include "qnag/base/error.h"

namespace qnag {

void clear_rows_from(std::size_t row, std::span<double> block) {
  if (row == kBlockRows) return;
  for (std::size_t at = 0; at < block.size(); at += kBlockRows)
    std::ranges::fill(block.subspan(at + row, kBlockRows - row), 0);
}

AngleMap::AngleMap(const Circuit& circuit, std::span<const AffineExpr> angles, std::size_t row_inputs)
    : inputs_(circuit.inputs.size()), row_inputs_(row_inputs) {
  std::vector<Expr> nonlinear;
  for (const AffineExpr& angle : angles) {
    for (const AffineExpr::Term& term : angle.terms) {
      if (circuit.angles[term.node].kind != ExprKind::variable) nonlinear.push_back(term.node);
    }
  }
  tape_ = Tape(circuit.angles, nonlinear);
  for (std::uint32_t index = 0; index < angles.size(); ++index) {
    constants_.push_back(angles[index].constant);
    const std::size_t earlier_terms = row_angles_.terms.size();
    for (const auto& [expr, weight] : angles[index].terms) {
      const ExprNode& node = circuit.angles[expr];
      if (node.kind != ExprKind::variable) {
        row_angles_.terms.push_back({(inputs_ + tape_.slot(expr)) * kBlockRows, weight});
      } else if (node.left < row_inputs) {
        row_angles_.terms.push_back({node.left * kBlockRows, weight});
      } else {
        shared_terms_.push_back({index, node.left - row_inputs, weight});
      }
    }
    if (row_angles_.terms.size() > earlier_terms) {
      row_angles_.angles.push_back({index, static_cast<std::uint32_t>(row_angles_.terms.size())});
    }
  }
}

void AngleMap::find_bases(std::span<const double> parameters, Vector& bases) const {
  if (parameters.size() != this->parameters())
    reject("the circuit has {} parameters, but {} values were given", this->parameters(), parameters.size());
  bases = constants_;
  for (const SharedTerm& term : shared_terms_) bases[term.angle] += term.weight * parameters[term.parameter];
}

void AngleMap::fill_parameters(std::span<const double> parameters, double* sources) const {
  for (std::size_t i = 0; i < parameters.size() && tape_.size() > 0; ++i)
    std::fill_n(sources + (row_inputs_ + i) * kBlockRows, kBlockRows, parameters[i]);
}

void AngleMap::complete_sources(std::size_t rows, double* sources) const {
  clear_rows_from(rows, {sources, row_inputs_ * kBlockRows});
  if (tape_.size() == 0) return;
  const std::span slots(sources + inputs_ * kBlockRows, tape_.size() * kBlockRows);
  tape_.evaluate(sources, {rows, kBlockRows}, slots.data());
  clear_rows_from(rows, slots);
}

void AngleMap::differentiate_tape(std::size_t rows, const double* sources, double* source_gradients,
                                  std::span<double> gradient) const {
  if (tape_.size() == 0) return;
  const std::size_t slots = inputs_ * kBlockRows;
  tape_.differentiate(sources + slots, {rows, kBlockRows}, source_gradients + slots, source_gradients);
  for (std::size_t i = 0; i < parameters(); ++i) {
    const double* const by_row = source_gradients + (row_inputs_ + i) * kBlockRows;
    gradient[i] += std::accumulate(by_row, by_row + rows, 0.0);
  }
}

void AngleMap::add_row(const double* sources, std::size_t row, std::span<double> angles) const {
  const RowAngles::Term* term = row_angles_.terms.data();
  for (const RowAngles::Angle& angle : row_angles_.angles) {
    for (; term < row_angles_.terms.data() + angle.end; ++term)
      angles[angle.index] += term->weight * sources[term->source + row];
  }
}

void AngleMap::add_row_gradients(std::span<const double> by_angle, double factor, std::size_t row,
                                 double* source_gradients) const {
  const RowAngles::Term* term = row_angles_.terms.data();
  for (const RowAngles::Angle& angle : row_angles_.angles) {
    for (; term < row_angles_.terms.data() + angle.end; ++term)
      source_gradients[term->source + row] += factor * term->weight * by_angle[angle.index];
  }
}

void AngleMap::add_base_gradients(std::span<const double> by_angle, std::span<double> gradient) const {
  if (gradient.size() != parameters())
    reject("the circuit has {} parameters, but the gradient has room for {}", parameters(), gradient.size());
  for (const SharedTerm& term : shared_terms_) gradient[term.parameter] += term.weight * by_angle[term.angle];
}

}  // namespace qnag
