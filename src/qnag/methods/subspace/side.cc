#include "qnag/methods/subspace/side.h"

#include <algorithm>
#include <utility>

#include "qnag/base/interrupt.h"

namespace qnag::subspace {
namespace {

constexpr std::size_t kWordBits = 64;

// Each way to put the set's ones, as the bits that differ from the start.
std::vector<WideMask> strings_of(const ConservedSet& set, const WideMask& occupied) {
  const int size = static_cast<int>(set.qubits.size());
  const bool places_holes = 2 * set.ones > size;
  WideMask base;
  for (const int qubit : set.qubits) {
    if (occupied.has(qubit) != places_holes) base.flip(qubit);
  }
  std::vector<int> places(places_holes ? size - set.ones : set.ones);
  for (int i = 0; i < std::ssize(places); ++i) places[i] = i;
  std::vector<WideMask> strings;
  while (true) {
    WideMask& string = strings.emplace_back(base);
    for (const int place : places) string.flip(set.qubits[place]);
    int i = 0;  // the lowest that has room moves up, and those below it go back
    for (; i < std::ssize(places) && places[i] + 1 == (i + 1 < std::ssize(places) ? places[i + 1] : size);
         ++i)
      places[i] = i;
    if (i == std::ssize(places)) return strings;
    ++places[i];
  }
}

}  // namespace

Side::Side(std::span<const ConservedSet> sets, const WideMask& occupied) : occupied_(occupied), strings_(1) {
  for (const ConservedSet& set : sets) {
    WideMask& own = sets_.emplace_back();
    for (const int qubit : set.qubits) own.flip(qubit);
    qubits_ |= own;
    std::vector<WideMask> longer;
    for (const WideMask& high : strings_of(set, occupied)) {
      for (const WideMask& low : strings_) longer.push_back(high ^ low);
    }
    strings_ = std::move(longer);
  }
  for_each_bit(qubits_,
               [&](int qubit) { strings_with_[qubit].resize((size() + kWordBits - 1) / kWordBits); });
  index_of_.reserve(size());
  for (Index i = 0; i < size(); ++i) {
    index_of_[strings_[i]] = i;
    for_each_bit(strings_[i], [&](int qubit) {
      strings_with_[qubit][i / kWordBits] |= bit(static_cast<int>(i % kWordBits));
    });
  }
}

template <class Visit>
void Side::for_each_match(const WideMask& care, const WideMask& value, const Visit& visit) const {
  abandon_if_overdue();
  std::vector<Mask> matches((size() + kWordBits - 1) / kWordBits, ~Mask{0});
  matches.back() >>= kWordBits * matches.size() - size();
  for_each_bit(care, [&](int qubit) {
    const Mask unwanted = value.has(qubit) ? 0 : ~Mask{0};
    const std::vector<Mask>& with = strings_with_.at(qubit);
    for (std::size_t word = 0; word < matches.size(); ++word) matches[word] &= with[word] ^ unwanted;
  });
  for (std::size_t word = 0; word < matches.size(); ++word)
    for_each_bit(matches[word], [&](int i) { visit(static_cast<Index>(word * kWordBits + i)); });
}

std::vector<Pair> Side::pairs(const Pattern& pattern) const {
  std::vector<Pair> found;
  for_each_match(pattern.care, pattern.value, [&](Index i) {
    const Index other = pattern.flip.empty() ? i : index_of_.at(strings_[i] ^ pattern.flip);
    found.push_back({i, other, common_parity(strings_[i], pattern.signs)});
  });
  return found;
}

std::vector<Pair> Side::flipped(const WideMask& flip) const {
  // In each set, half of the flipped qubits must be ones.
  std::vector<WideMask> parts;
  for (const WideMask& set : sets_) {
    if (common_parity(set, flip)) return {};
    if (common_count(set, flip) > 0) parts.push_back(set & flip);
  }
  std::vector<Pair> found;
  for_each_match({}, {}, [&](Index i) {
    const auto stays = [&](const WideMask& part) {
      int change = 0;
      for_each_bit(part,
                   [&](int qubit) { change += strings_[i].has(qubit) != occupied_.has(qubit) ? -1 : 1; });
      return change == 0;
    };
    if (std::ranges::all_of(parts, stays))
      found.push_back({i, flip.empty() ? i : index_of_.at(strings_[i] ^ flip)});
  });
  return found;
}

std::vector<std::int8_t> Side::signs(const WideMask& check) const {
  std::vector<std::int8_t> found(size());
  for (std::size_t i = 0; i < size(); ++i) found[i] = common_parity(strings_[i], check) ? -1 : 1;
  return found;
}

Division::Division(std::vector<ConservedSet> sets) {
  std::ranges::stable_sort(sets, std::greater(), &ConservedSet::strings);
  for (ConservedSet& set : sets) {
    const bool to_rows = rows <= columns;
    (to_rows ? rows : columns) *= set.strings();
    (to_rows ? row_sets : column_sets).push_back(std::move(set));
  }
  if (rows >= columns) return;
  std::swap(rows, columns);
  std::swap(row_sets, column_sets);
}

}  // namespace qnag::subspace
