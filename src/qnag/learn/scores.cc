#include "qnag/learn/scores.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace qnag {
namespace {

constexpr double kNormalBound = 1.959964;  // 95% of a normal distribution lies within this many deviations

// The same for Student's t, by the Cornish-Fisher series, and exactly where that is poor.
double student_bound(std::size_t degrees) {
  if (degrees <= 2) return degrees == 1 ? 12.706 : 4.303;
  const auto n = static_cast<double>(degrees);
  return kNormalBound + 2.372272 / n + 2.822499 / (n * n) + 2.555850 / (n * n * n) +
         1.589534 / (n * n * n * n);
}

std::pair<double, double> wilson_interval(double share, double draws, double bound) {
  const double pull = bound * bound / draws;
  const double centre = (share + pull / 2) / (1 + pull);
  const double reach = std::sqrt(share * (1 - share) * pull + pull * pull / 4) / (1 + pull);
  return {std::clamp(centre - reach, 0.0, share), std::clamp(centre + reach, share, 1.0)};
}

// Each row's weight, over the largest so that no sum overflows.
Vector weights_of(const Examples& examples, const RowList& rows) {
  Vector weights(rows.size(), 1);
  if (examples.weights().empty() || rows.empty()) return weights;
  for (std::size_t i = 0; i < rows.size(); ++i) weights[i] = examples.weights()[rows[i]];
  const double largest = std::ranges::max(weights);
  for (double& weight : weights) weight /= largest;
  return weights;
}

double sum(const Vector& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

}  // namespace

void Scores::add(const RowList& rows, const Vector& predictions) {
  rows_.insert(rows_.end(), rows.begin(), rows.end());
  predicted_.insert(predicted_.end(), predictions.begin(), predictions.end());
}

Vector Scores::shares() const {
  const Vector weights = weights_of(*examples_, rows_);
  return scaled(weights, 1 / sum(weights));
}

// For classes, 1 for a miss. For a regression, the squared error over the variance of the target.
Vector Scores::errors() const {
  Vector errors(size());
  if (!examples_->is_regression()) {
    for (std::size_t i = 0; i < size(); ++i) errors[i] = actual(i) == predicted_[i] ? 0 : 1;
    return errors;
  }
  const double deviation = this->deviation();
  for (std::size_t i = 0; i < size(); ++i) errors[i] = std::pow((actual(i) - predicted_[i]) / deviation, 2);
  return errors;
}

double Scores::deviation() const {
  const double mean = constant_answer(*examples_, rows_);
  Vector offsets = shares();
  for (std::size_t i = 0; i < size(); ++i) offsets[i] = std::sqrt(offsets[i]) * (actual(i) - mean);
  return norm(offsets);
}

// Of share * value, for each group that has rows here.
Vector Scores::sums_by_group(const Vector& values) const {
  const Groups& groups = examples_->groups();
  const Vector shares = this->shares();
  Vector sums(groups.size(), NAN);
  for (std::size_t i = 0; i < size(); ++i) {
    double& total = sums[groups[rows_[i]]];
    total = (std::isnan(total) ? 0 : total) + shares[i] * values[i];
  }
  std::erase_if(sums, [](double total) { return std::isnan(total); });
  return sums;
}

double Scores::score() const {
  if (empty()) return NAN;
  const Vector weights = weights_of(*examples_, rows_);
  return (sum(weights) - dot(weights, errors())) / sum(weights);
}

std::pair<double, double> Scores::interval() const {
  const double score = this->score();
  const double missed = 1 - score;
  const Vector group_shares = sums_by_group(Vector(size(), 1));
  if (group_shares.size() < 2 || !std::isfinite(score)) return {NAN, NAN};
  const auto groups = static_cast<double>(group_shares.size());
  Vector influences = errors();

  if (examples_->is_regression()) {
    // The delta method on log(1 - R^2), the logarithm of a ratio of two means.
    if (missed == 0) return {1, 1};
    const double mean = constant_answer(*examples_, rows_);
    const double deviation = this->deviation();
    for (std::size_t i = 0; i < size(); ++i)
      influences[i] = influences[i] / missed - std::pow((actual(i) - mean) / deviation, 2);
    const double error = norm(sums_by_group(influences)) * std::sqrt(groups / (groups - 1));
    const double factor = std::exp(student_bound(group_shares.size() - 1) * error);
    return {1 - missed * factor, 1 - missed / factor};
  }
  const Vector shares = this->shares();
  const double independent_rows = 1 / dot(shares, shares);
  if (group_shares.size() == size()) return wilson_interval(score, independent_rows, kNormalBound);
  // As many independent rows as would give the variance that the groups show (Korn and Graubard 1998).
  for (double& influence : influences) influence -= missed;
  const double variance = std::pow(norm(sums_by_group(influences)), 2) * groups / (groups - 1);
  const double draws = score * missed > 0 ? std::min(independent_rows, score * missed / variance)
                                          : 1 / dot(group_shares, group_shares);
  return wilson_interval(score, draws, student_bound(group_shares.size() - 1));
}

// If the two were alike, each group's gain would as likely be a loss. For classes this is McNemar's test,
// with its correction for continuity.
Verdict Scores::beside(const Scores& other) const {
  const Vector gains = sums_by_group(plus_scaled(other.errors(), -1, errors()));
  const double correction = examples_->is_regression() ? 0 : std::ranges::min(shares());
  // With very uneven weights, a gap too small to print can still pass the test.
  if (std::abs(sum(gains)) < 5e-4 || !(std::abs(sum(gains)) - correction > kNormalBound * norm(gains)))
    return Verdict::alike;
  return sum(gains) > 0 ? Verdict::better : Verdict::worse;
}

std::vector<std::vector<std::size_t>> Scores::confusion() const {
  const std::size_t classes = examples_->table().label.categories.size();
  std::vector counts(classes, std::vector<std::size_t>(classes));
  for (std::size_t i = 0; i < size(); ++i)
    ++counts[static_cast<std::size_t>(actual(i))][static_cast<std::size_t>(predicted_[i])];
  return counts;
}

Vector Scores::recall() const {
  const Vector weights = weights_of(*examples_, rows_);
  Vector found(examples_->table().label.categories.size());
  Vector totals(found.size());
  for (std::size_t i = 0; i < size(); ++i) {
    totals[static_cast<std::size_t>(actual(i))] += weights[i];
    if (actual(i) == predicted_[i]) found[static_cast<std::size_t>(actual(i))] += weights[i];
  }
  for (std::size_t k = 0; k < found.size(); ++k) found[k] /= totals[k];
  return found;
}

double constant_answer(const Examples& examples, const RowList& rows) {
  const Column& label = examples.table().label;
  const Vector weights = weights_of(examples, rows);
  if (examples.is_regression()) {
    const double total = sum(weights);
    double mean = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) mean += weights[i] / total * label.values[rows[i]];
    return mean;
  }
  Vector totals(label.categories.size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    totals[static_cast<std::size_t>(label.values[rows[i]])] += weights[i];
  return static_cast<double>(std::ranges::max_element(totals) - totals.begin());
}

}  // namespace qnag
