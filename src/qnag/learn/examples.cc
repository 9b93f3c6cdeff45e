#include "qnag/learn/examples.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "qnag/base/partition.h"
#include "qnag/learn/copies.h"

namespace qnag {
namespace {

// Each group is named by its first row.
Groups groups_of(const TrainingTable& table) {
  Groups groups = all_rows(table.rows());
  if (table.groups.empty()) return groups;
  RowList first_rows(static_cast<std::size_t>(std::ranges::max(table.groups)) + 1, table.rows());
  for (std::size_t row = 0; row < groups.size(); ++row) {
    std::size_t& first = first_rows[static_cast<std::size_t>(table.groups[row])];
    groups[row] = first = std::min(first, row);
  }
  return groups;
}

std::size_t largest_size(const Groups& groups) {
  std::vector<std::size_t> sizes(groups.size());
  for (const std::size_t group : groups) ++sizes[group];
  return std::ranges::max(sizes);
}

// Calls `visit` with each run of neighbours in `rows` that have the same key.
template <class Key, class Visit>
void for_each_run(const RowList& rows, const Key& key, const Visit& visit) {
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end =
        std::find_if(first, rows.end(), [&](std::size_t row) { return key(row) != key(*first); });
    visit(std::span(first, end));
    first = end;
  }
}

}  // namespace

Examples::Examples(const TrainingTable& table, const Rules& rules)
    : table_(table), groups_(groups_of(table)), weights_(table.weights), merged_weights_(weights_) {
  if (rules.joins_copies) join_copies();
  if (rules.balance) balance();
}

void Examples::join_copies() {
  const std::size_t rows = table_.rows();
  const std::vector<std::uint64_t> hashes = hash_rows(table_.features);
  const auto hash_of = [&](std::size_t row) { return hashes[row]; };
  RowList ordered = all_rows(rows);
  std::ranges::sort(ordered, {},
                    [&](std::size_t row) { return std::tuple(hashes[row], table_.label.values[row], row); });
  RowList patterns;
  for_each_run(ordered, hash_of,
               [&](std::span<const std::size_t> copies) { patterns.push_back(copies.front()); });
  is_survey_ = patterns.size() < rows && repeats_by_nature(table_.features, patterns);
  if (is_survey_) return;

  Partition parts(rows);
  const auto join = [&](std::size_t a, std::size_t b) {
    parts.join(static_cast<int>(a), static_cast<int>(b));
  };
  for (std::size_t row = 0; row < rows; ++row) join(groups_[row], row);
  std::size_t copied = 0;
  for_each_run(ordered, hash_of, [&](std::span<const std::size_t> copies) {
    // A row that is over a tenth of the table, such as one of zeros, is simply a common case.
    if (copies.size() >= 20 && 10 * copies.size() > rows) return;
    for (const std::size_t row : copies) join(copies.front(), row);
    copied += copies.size() - 1;
  });
  Groups joined(rows);
  for (std::size_t row = 0; row < rows; ++row) joined[row] = parts.find(static_cast<int>(row));
  // Repeats that chain most of the user's groups into one are chance, and would leave nothing to hold out.
  if (!table_.groups.empty() && largest_size(joined) > std::max(rows / 2, largest_size(groups_))) return;
  groups_ = std::move(joined);
  copied_rows_ = copied;
  merge_equal_rows(ordered, hashes);
}

void Examples::merge_equal_rows(const RowList& ordered, const std::vector<std::uint64_t>& hashes) {
  merged_weights_.assign(table_.rows(), 0);
  const auto content = [&](std::size_t row) {
    return std::tuple(hashes[row], table_.label.values[row], groups_[row]);
  };
  for_each_run(ordered, content, [&](std::span<const std::size_t> equal) {
    merged_rows_.push_back(equal.front());
    for (const std::size_t row : equal)
      merged_weights_[equal.front()] += weights_.empty() ? 1 : weights_[row];
  });
}

void Examples::balance() {
  const auto class_of = [&](std::size_t row) { return static_cast<std::size_t>(table_.label.values[row]); };
  weights_.resize(table_.rows(), 1);
  merged_weights_.resize(table_.rows(), 1);
  Vector totals(table_.label.categories.size());
  for (std::size_t row = 0; row < table_.rows(); ++row) totals[class_of(row)] += weights_[row];
  for (std::size_t row = 0; row < table_.rows(); ++row) {
    weights_[row] /= totals[class_of(row)];
    merged_weights_[row] /= totals[class_of(row)];
  }
}

RowList Examples::merged(const RowList& rows) const {
  if (merged_rows_.empty()) return rows;
  std::vector<bool> is_wanted(table_.rows());
  for (const std::size_t row : rows) is_wanted[row] = true;
  RowList kept;
  std::ranges::copy_if(merged_rows_, std::back_inserter(kept),
                       [&](std::size_t row) { return is_wanted[row]; });
  return kept;
}

}  // namespace qnag
