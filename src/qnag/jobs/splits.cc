#include "qnag/jobs/splits.h"

#include <algorithm>
#include <cmath>

#include "qnag/base/random.h"

namespace qnag {
namespace {

// A regression is one class.
std::vector<RowList> shuffled_classes(const Column& label, const RowList& rows, Random random) {
  std::vector<RowList> classes(std::max<std::size_t>(label.categories.size(), 1));
  for (const std::size_t row : rows)
    classes[label.is_text ? static_cast<std::size_t>(label.values[row]) : 0].push_back(row);
  for (RowList& members : classes) random.shuffle(members);
  return classes;
}

}  // namespace

Split hold_out(const Column& label, double share, std::uint64_t seed) {
  Split split;
  double owed = 0;  // carried from class to class, so that the total is right too
  for (const RowList& members :
       shuffled_classes(label, all_rows(label.values.size()), Random(seed, Purpose::split))) {
    if (members.empty()) continue;
    owed += share * static_cast<double>(members.size());
    const auto held = std::clamp<std::ptrdiff_t>(std::llround(owed), 0, std::ssize(members) - 1);
    owed = std::min(owed - static_cast<double>(held), 0.49);
    split.test.insert(split.test.end(), members.begin(), members.begin() + held);
    split.train.insert(split.train.end(), members.begin() + held, members.end());
  }
  std::ranges::sort(split.train);
  std::ranges::sort(split.test);
  return split;
}

std::vector<Split> make_folds(const Column& label, const RowList& rows, std::size_t folds,
                              std::uint64_t seed) {
  std::vector<std::size_t> fold_of(label.values.size());
  std::size_t dealt = 0;
  for (const RowList& members : shuffled_classes(label, rows, Random(seed, Purpose::split, 1))) {
    for (const std::size_t row : members) fold_of[row] = dealt++ % folds;
  }
  std::vector<Split> splits(folds);
  for (std::size_t fold = 0; fold < folds; ++fold) {
    for (const std::size_t row : rows)
      (fold_of[row] == fold ? splits[fold].test : splits[fold].train).push_back(row);
  }
  return splits;
}

}  // namespace qnag
