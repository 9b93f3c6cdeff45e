#include "qnag/learn/splits.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "qnag/base/random.h"

namespace qnag {
namespace {

struct Group {
  std::size_t number = 0;
  std::size_t size = 0;
  std::size_t rarest_class = 0;
};

// The groups by class, each class in a random order. A regression is one class, and a group of several counts
// for its rarest.
std::vector<std::vector<Group>> shuffled_classes(const Splitter& splitter, const RowList& rows,
                                                 Random random) {
  const Column& label = splitter.label;
  const auto class_of = [&](std::size_t row) {
    return label.is_text ? static_cast<std::size_t>(label.values[row]) : 0;
  };
  std::vector<std::size_t> class_sizes(std::max<std::size_t>(label.categories.size(), 1));
  for (const std::size_t row : rows) ++class_sizes[class_of(row)];

  std::vector<Group> groups;
  std::vector<std::size_t> place_of(splitter.groups.size(), rows.size());
  for (const std::size_t row : rows) {
    std::size_t& place = place_of[splitter.groups[row]];
    if (place == rows.size()) {
      place = groups.size();
      groups.push_back({splitter.groups[row], 0, class_of(row)});
    }
    Group& group = groups[place];
    ++group.size;
    if (class_sizes[class_of(row)] < class_sizes[group.rarest_class]) group.rarest_class = class_of(row);
  }
  std::vector<std::vector<Group>> classes(class_sizes.size());
  for (const Group& group : groups) classes[group.rarest_class].push_back(group);
  for (std::vector<Group>& members : classes) random.shuffle(members);
  return classes;
}

template <class IsTested>
Split split_by(const RowList& rows, const Groups& groups, const IsTested& is_tested) {
  Split split;
  for (const std::size_t row : rows) (is_tested(groups[row]) ? split.test : split.train).push_back(row);
  return split;
}

}  // namespace

Split Splitter::hold_out(const RowList& rows, double share) const {
  std::vector<bool> is_held(groups.size());
  bool holds_any = false;
  Group smallest{.size = rows.size()};  // of those that could be held out
  double owed = 0;                      // carried from class to class, so that the total is right too
  for (const std::vector<Group>& members : shuffled_classes(*this, rows, Random(seed, Purpose::split))) {
    if (members.empty()) continue;
    std::size_t class_rows = 0;
    for (const Group& group : members) class_rows += group.size;
    owed += share * static_cast<double>(class_rows);
    double held = 0;
    std::size_t left = members.size();
    for (const Group& group : members) {
      if (left == 1) break;
      if (group.size < smallest.size) smallest = group;
      if (held + static_cast<double>(group.size) / 2 > owed) continue;
      is_held[group.number] = holds_any = true;
      held += static_cast<double>(group.size);
      --left;
    }
    owed = std::min(owed - held, 0.49);
  }
  // A few large groups may each be more than the share.
  if (!holds_any && share > 0 && smallest.size > 1 && smallest.size < rows.size())
    is_held[smallest.number] = true;
  return split_by(rows, groups, [&](std::size_t group) { return is_held[group]; });
}

std::vector<Split> Splitter::folds(const RowList& rows, std::size_t count) const {
  using Load = std::pair<std::size_t, std::size_t>;  // a fold's rows so far, and its number
  std::priority_queue<Load, std::vector<Load>, std::greater<>> emptiest;
  for (std::size_t fold = 0; fold < count; ++fold) emptiest.emplace(0, fold);
  std::vector<std::size_t> fold_of(groups.size());
  for (std::vector<Group>& members : shuffled_classes(*this, rows, Random(seed, Purpose::split, 1))) {
    std::ranges::stable_sort(members, std::greater<>(), &Group::size);
    for (const Group& group : members) {
      const auto [size, fold] = emptiest.top();
      emptiest.pop();
      emptiest.emplace(size + group.size, fold);
      fold_of[group.number] = fold;
    }
  }
  std::vector<Split> splits;
  for (std::size_t fold = 0; fold < count; ++fold)
    splits.push_back(split_by(rows, groups, [&](std::size_t group) { return fold_of[group] == fold; }));
  return splits;
}

std::size_t Splitter::count_groups(const RowList& rows) const {
  std::vector<bool> is_seen(groups.size());
  for (const std::size_t row : rows) is_seen[groups[row]] = true;
  return std::count(is_seen.begin(), is_seen.end(), true);
}

}  // namespace qnag
