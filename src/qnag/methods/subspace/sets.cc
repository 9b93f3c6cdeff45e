// A move takes ones from some qubits to others. A count is conserved if its set has as many of the first as
// of the second, for every move.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "qnag/base/partition.h"
#include "qnag/base/vectors.h"
#include "qnag/methods/subspace/moves.h"

namespace qnag::subspace {
namespace {

struct Transfer {
  std::vector<int> from;
  std::vector<int> to;
  auto operator<=>(const Transfer&) const = default;
};

// What is left of it between the parts, once that within a part has cancelled.
Transfer between_parts(const Transfer& transfer, Partition& parts) {
  Transfer left;
  for (const int qubit : transfer.from) left.from.push_back(parts.find(qubit));
  for (const int qubit : transfer.to) {
    const auto same = std::ranges::find(left.from, parts.find(qubit));
    if (same == left.from.end()) {
      left.to.push_back(parts.find(qubit));
    } else {
      left.from.erase(same);
    }
  }
  return left;
}

// The charges that every transfer conserves are a linear space. Parts that have equal charges in all of it
// are one.
void join_equal_charges(const std::set<Transfer>& transfers, int qubits, Partition& parts) {
  std::set<Transfer> constraints;
  std::map<int, std::size_t> column_of;
  for (const Transfer& transfer : transfers) {
    const Transfer& left = *constraints.insert(between_parts(transfer, parts)).first;
    for (const auto* side : {&left.from, &left.to}) {
      for (const int part : *side) column_of.try_emplace(part, column_of.size());
    }
  }
  std::vector<Vector> charges(column_of.size(), Vector(column_of.size()));
  for (std::size_t i = 0; i < charges.size(); ++i) charges[i][i] = 1;
  for (const Transfer& constraint : constraints) {
    Vector changes;
    for (const Vector& charge : charges) {
      double& change = changes.emplace_back(0);
      for (const int part : constraint.from) change -= charge[column_of[part]];
      for (const int part : constraint.to) change += charge[column_of[part]];
    }
    const auto largest =
        std::ranges::max_element(changes, {}, [](double change) { return std::abs(change); });
    if (largest == changes.end() || std::abs(*largest) < 1e-9) continue;
    const Vector broken = charges[largest - changes.begin()];
    for (std::size_t i = 0; i < charges.size(); ++i) {
      if (changes[i] != 0) add_scaled(charges[i], -changes[i] / *largest, broken);
    }
    charges.erase(charges.begin() + (largest - changes.begin()));
  }
  std::map<std::vector<long>, int> part_with;
  for (int part = 0; part < qubits; ++part) {
    if (!column_of.contains(part)) continue;
    std::vector<long> key;
    for (const Vector& charge : charges) key.push_back(std::lround(1e6 * charge[column_of[part]]));
    parts.join(part, part_with.try_emplace(key, part).first->second);
  }
}

}  // namespace

double ConservedSet::strings() const {
  double count = 1;
  for (int i = 0; i < ones; ++i) count = count * static_cast<double>(std::ssize(qubits) - i) / (i + 1);
  return std::round(count);
}

std::optional<std::vector<ConservedSet>> find_sets(const std::vector<Move>& moves, const WideMask& occupied,
                                                   int qubits) {
  std::set<Transfer> transfers;
  WideMask moving;
  Partition parts(qubits);
  for (const Move& move : moves) {
    Transfer transfer;
    for_each_bit(move.pattern.flip, [&](int qubit) {
      (move.pattern.value.has(qubit) != occupied.has(qubit) ? transfer.from : transfer.to).push_back(qubit);
    });
    if (transfer.from.size() != transfer.to.size()) return std::nullopt;
    if (transfer.from.size() == 1) parts.join(transfer.from[0], transfer.to[0]);
    if (transfer.from.size() > 1) transfers.insert(std::move(transfer));
    moving |= move.pattern.flip;
  }
  join_equal_charges(transfers, qubits, parts);
  // Where that leaves a choice, any pairing is right, and only the size of the subspace depends on it.
  for (const Transfer& transfer : transfers) {
    for (Transfer left = between_parts(transfer, parts); !left.from.empty();
         left = between_parts(transfer, parts))
      parts.join(left.from[0], left.to[0]);
  }

  std::map<int, std::size_t> set_of;
  std::vector<ConservedSet> sets;
  for_each_bit(moving, [&](int qubit) {
    const std::size_t index = set_of.try_emplace(parts.find(qubit), sets.size()).first->second;
    sets.resize(set_of.size());
    sets[index].qubits.push_back(qubit);
    sets[index].ones += occupied.has(qubit) ? 1 : 0;
  });
  return sets;
}

}  // namespace qnag::subspace
