#include "qnag/learn/copies.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "qnag/base/random.h"

namespace qnag {
namespace {

// Missing cells are alike, and so are the two zeros.
std::uint64_t bits_of(double value) {
  return std::isnan(value) ? 1 : std::bit_cast<std::uint64_t>(value + 0.0);
}

}  // namespace

std::vector<std::uint64_t> hash_rows(std::span<const Column> columns) {
  std::vector<std::uint64_t> hashes(columns.front().values.size());
  for (const Column& column : columns) {
    for (std::size_t row = 0; row < hashes.size(); ++row)
      hashes[row] = Random(hashes[row] ^ bits_of(column.values[row]), Purpose::hash).bits();
  }
  return hashes;
}

// Sums do not depend on the order of the rows.
SeenRows seen_rows(const TrainingTable& table, const RowList& training_rows) {
  const std::vector<std::uint64_t> hashes = hash_rows(table.features);
  const auto sum_over = [&](const RowList& rows) {
    std::uint64_t sum = 0;
    for (const std::size_t row : rows) sum += hashes[row];
    return fmt::format("{:016x}", sum);
  };
  return {sum_over(all_rows(table.rows())), sum_over(training_rows)};
}

bool repeats_by_nature(std::span<const Column> columns, const RowList& patterns) {
  constexpr std::size_t kMaxLevels = 12;
  const std::size_t rows = columns.front().values.size();
  Vector chances(patterns.size(), 1);  // of each pattern, if the columns were independent
  bool one_column_decides = false;
  for (const Column& column : columns) {
    std::unordered_map<std::uint64_t, double> shares;
    for (const double value : column.values) shares[bits_of(value)] += 1 / static_cast<double>(rows);
    const bool is_categorical = column.is_text || shares.size() <= kMaxLevels;
    // A measurement that alone nearly tells the patterns apart would not repeat by chance.
    if (!is_categorical && 3 * shares.size() > 2 * patterns.size()) return false;
    one_column_decides = one_column_decides || (is_categorical && shares.size() == patterns.size());
    for (std::size_t i = 0; i < patterns.size(); ++i)
      chances[i] *= shares[bits_of(column.values[patterns[i]])];
  }
  // Most new rows would be ones that the table has. Where columns depend on each other, as a town and its
  // county do, that shows only in how often very few patterns repeat.
  return std::accumulate(chances.begin(), chances.end(), 0.0) >= 0.5 ||
         ((one_column_decides || patterns.size() <= 16) && rows >= 10 * patterns.size());
}

}  // namespace qnag
