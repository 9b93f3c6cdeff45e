#include "qnag/methods/subspace/plan.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "qnag/base/partition.h"

namespace qnag::subspace {
namespace {

// A part has about this many elements, so that it stays in a core's cache and is worth a thread.
constexpr std::size_t kPartElements = 24'000;
constexpr std::size_t kMaxParts = 64;

// Rows of different threads must share no cache line. An odd number of lines keeps them in different cache
// sets.
std::size_t padded(std::size_t rows, std::size_t columns) {
  constexpr std::size_t kLine = 8;
  const bool is_worth_it = rows * columns >= 2 * kPartElements && columns >= 4 * kLine;
  return is_worth_it ? (((columns + kLine - 1) / kLine) | 1U) * kLine : columns;
}

class Planner {
 public:
  Planner(Plan& plan, const Side& rows, const Side& columns)
      : plan_(plan),
        rows_(rows),
        columns_(columns),
        parts_(std::bit_floor(std::clamp<std::size_t>(plan.size() / kPartElements, 1, kMaxParts))),
        linked_(rows.size()),
        part_of_(parts_ > 1 ? rows.size() : 0) {}

  void add_turn(const Move& move) {
    const WideMask& value = move.pattern.value;
    if ((value & (rows_.qubits() | columns_.qubits())) != value)
      return;  // a control that never moves is unmet
    const Turn turn{row_pairs(move.pattern.within(rows_.qubits())),
                    &column_pairs(move.pattern.within(columns_.qubits())), move.direction, angle_of(move)};
    if (turn.rows.empty() || turn.columns->entries.empty()) return;
    if (parts_ == 1) return add_to_only_part(turn);
    if (rows_.size() > 16 * columns_.size()) return add_shared_out(turn);
    if (!link_rows(turn)) {
      close_window();
      link_rows(turn);
    }
    window_.push_back(turn);
  }

  void add_phases(std::span<const Move> moves) {
    PhaseTerms& terms = plan_.phase_terms.emplace_back();
    std::map<WideMask, std::size_t> group_of;
    for (const Move& move : moves) {
      const WideMask by_row = move.pattern.signs & rows_.qubits();
      const WideMask by_column = move.pattern.signs & columns_.qubits();
      if (by_column.empty()) {
        terms.by_row.push_back({signs(rows_, by_row), angle_of(move)});
        continue;
      }
      const auto [group, is_new] = group_of.try_emplace(by_row, terms.by_column.size());
      if (is_new) terms.by_column.push_back({by_row.empty() ? nullptr : signs(rows_, by_row)});
      terms.by_column[group->second].terms.push_back({signs(columns_, by_column), angle_of(move)});
    }
    close_window();
    if (parts_ == 1) return add_to_only_part(Phases{&terms, 0, rows_.size()});
    std::vector<Part>& pass = plan_.passes.emplace_back(parts_);
    for (std::size_t p = 0; p < parts_; ++p)
      pass[p].steps.emplace_back(Phases{&terms, rows_.size() * p / parts_, rows_.size() * (p + 1) / parts_});
  }

  void close_window() {
    if (window_.empty()) return;
    deal_rows();
    const auto part_with = [&](const Pair& pair) { return part_of_[pair.first]; };
    std::vector<Part>& pass = plan_.passes.emplace_back(parts_);
    for (Turn turn : window_) {
      std::vector<Pair>& sorted = plan_.row_pairs.emplace_back(turn.rows.begin(), turn.rows.end());
      std::ranges::stable_sort(sorted, {}, part_with);
      for (auto first = sorted.begin(); first != sorted.end();) {
        const auto end = std::ranges::upper_bound(first, sorted.end(), part_with(*first), {}, part_with);
        turn.rows = {first, end};
        pass[part_with(*first)].steps.emplace_back(turn);
        first = end;
      }
    }
    window_.clear();
    linked_ = Partition(rows_.size());
  }

 private:
  // The window's turns link the rows into groups, which go to the parts, the largest first. Rows are slow to
  // move between cores, so a group goes where most of it was, if there is room.
  void deal_rows() {
    std::vector<std::vector<Index>> groups(rows_.size());
    for (Index row = 0; row < rows_.size(); ++row) groups[linked_.find(static_cast<int>(row))].push_back(row);
    std::erase_if(groups, [](const auto& group) { return group.empty(); });
    std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.size(); });
    std::vector<std::size_t> loads(parts_);
    for (const std::vector<Index>& group : groups) {
      std::vector<std::size_t> staying(parts_);
      for (const Index row : group) ++staying[part_of_[row]];
      std::size_t best = std::ranges::min_element(loads) - loads.begin();
      for (std::size_t p = 0; p < parts_; ++p) {
        if (staying[p] > staying[best] && (loads[p] + group.size()) * parts_ <= rows_.size()) best = p;
      }
      loads[best] += group.size();
      for (const Index row : group) part_of_[row] = best;
    }
  }

  void add_to_only_part(const Step& step) {
    if (plan_.passes.empty()) plan_.passes.emplace_back(1);
    plan_.passes[0][0].steps.push_back(step);
  }

  // False, with nothing changed, if a group of rows would outgrow a part.
  bool link_rows(const Turn& turn) {
    const std::size_t most = std::max<std::size_t>(2, rows_.size() * 11 / 10 / parts_);
    Partition linked = linked_;
    for (const Pair& pair : turn.rows) {
      if (linked.join(static_cast<int>(pair.first), static_cast<int>(pair.second)) > most) return false;
    }
    linked_ = std::move(linked);
    return true;
  }

  // With short rows the lists are long, so each turn is a pass and they stay shared.
  void add_shared_out(Turn turn) {
    const std::span<const Pair> all = turn.rows;
    const std::size_t parts = std::max<std::size_t>(1, parts_ / 4);
    std::vector<Part>& pass = plan_.passes.emplace_back(parts);
    for (std::size_t p = 0; p < parts; ++p) {
      turn.rows = all.first(all.size() * (p + 1) / parts).subspan(all.size() * p / parts);
      pass[p].steps.emplace_back(turn);
    }
  }

  Index angle_of(const Move& move) {
    const auto [entry, is_new] = angles_.try_emplace(move.angle, plan_.angles.size());
    if (is_new) plan_.angles.push_back(move.angle);
    return entry->second;
  }

  std::span<const Pair> row_pairs(const Pattern& pattern) {
    const auto [entry, is_new] = row_pairs_.try_emplace(pattern);
    if (is_new) entry->second = plan_.row_pairs.emplace_back(rows_.pairs(pattern));
    return entry->second;
  }

  const ColumnPairs& column_pairs(const Pattern& pattern) {
    const auto [entry, is_new] = column_pairs_.try_emplace(pattern);
    if (!is_new) return *entry->second;
    ColumnPairs& made = plan_.column_pairs.emplace_back();
    const std::vector<Pair> pairs = columns_.pairs(pattern);
    for (const bool is_negated : {false, true}) {
      made.positive = made.entries.size();
      for (const Pair& pair : pairs) {
        if (pair.is_negated == is_negated) made.entries.push_back({pair.first, pair.second});
      }
    }
    for (const bool with_lambda : {false, true}) {
      Vector& signs = made.signs[with_lambda ? 1 : 0];
      for (std::size_t i = 0; pattern.care.empty() && i < pairs.size(); ++i)
        signs.insert(signs.end(), plan_.element(with_lambda), pairs[i].is_negated ? -1 : 1);
      if (!signs.empty()) signs.resize(plan_.stride * plan_.element(with_lambda));
    }
    return *(entry->second = &made);
  }

  const std::int8_t* signs(const Side& side, const WideMask& check) {
    const auto [entry, is_new] = signs_.try_emplace({&side == &rows_, check});
    if (!is_new) return entry->second;
    std::vector<std::int8_t>& made = plan_.signs.emplace_back(side.signs(check));
    if (&side != &rows_) made.resize(plan_.stride, 1);
    return entry->second = made.data();
  }

  Plan& plan_;
  const Side& rows_;
  const Side& columns_;
  std::size_t parts_;
  std::vector<Turn> window_;
  Partition linked_;
  std::vector<std::size_t> part_of_;  // each row's, in the last window
  std::map<AffineExpr, Index> angles_;
  std::map<Pattern, std::span<const Pair>> row_pairs_;
  std::map<Pattern, const ColumnPairs*> column_pairs_;
  std::map<std::pair<bool, WideMask>, const std::int8_t*> signs_;
};

// A part's steps are undone last first, and write their slopes in that order.
void list_slopes(Part& part, std::vector<Index>& angles) {
  part.first_slope = angles.size();
  for (std::size_t i = part.steps.size(); i-- > 0;) {
    if (const auto* const turn = std::get_if<Turn>(&part.steps[i])) {
      angles.push_back(turn->angle);
      continue;
    }
    const PhaseTerms& terms = *std::get<Phases>(part.steps[i]).terms;
    for (const PhaseTerms::Term& term : terms.by_row) angles.push_back(term.angle);
    for (const PhaseTerms::ByColumn& group : terms.by_column) {
      for (const PhaseTerms::Term& term : group.terms) angles.push_back(term.angle);
    }
  }
}

}  // namespace

bool needs_complex(const std::vector<Move>& moves) {
  return std::ranges::any_of(moves,
                             [](const Move& move) { return move.is_phase() || move.direction != 1.0; });
}

Plan::Plan(const std::vector<Move>& moves, const Side& row_side, const Side& column_side)
    : rows(row_side.size()),
      columns(column_side.size()),
      stride(padded(rows, columns)),
      start(row_side.start() * stride + column_side.start()),
      is_complex(needs_complex(moves)) {
  Planner planner(*this, row_side, column_side);
  for (auto first = moves.begin(); first != moves.end();) {
    const auto end = std::find_if_not(first, moves.end(), [](const Move& move) { return move.is_phase(); });
    first == end ? planner.add_turn(*first) : planner.add_phases({first, end});
    first = std::max(end, first + 1);
  }
  planner.close_window();
  for (std::vector<Part>& pass : passes) {
    for (Part& part : pass) list_slopes(part, slope_angles);
  }
}

}  // namespace qnag::subspace
