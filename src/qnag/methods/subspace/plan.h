#pragma once

// What the subspace's kernels run. An element of the state is 1, 2 or 4 doubles side by side: psi, as a real
// number or as its two parts, and on the way back lambda after it.

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <variant>
#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/methods/subspace/side.h"

namespace qnag::subspace {

/// The columns of a move.
struct ColumnPairs {
  struct Entry {
    Index first;
    Index second;
  };
  std::vector<Entry> entries;
  std::size_t positive = 0;  ///< so many come first, and the rest are negated

  /// If the move keeps every column in its place: their signs, one for each double of a row, forward and
  /// backward.
  std::array<Vector, 2> signs;
};

/// A move on some of its rows.
struct Turn {
  std::span<const Pair> rows;
  const ColumnPairs* columns = nullptr;
  std::complex<double> direction;
  Index angle = 0;
};

/// Phases that act together. The sign of each is that of its row times that of its column.
struct PhaseTerms {
  struct Term {
    const std::int8_t* signs;
    Index angle;
  };
  struct ByColumn {
    const std::int8_t* row_signs;  ///< which these share; null if they are all 1
    std::vector<Term> terms;
  };
  std::vector<Term> by_row;  ///< the same in every column
  std::vector<ByColumn> by_column;
};

struct Phases {
  const PhaseTerms* terms = nullptr;
  std::size_t first_row = 0;
  std::size_t end_row = 0;
};

using Step = std::variant<Turn, Phases>;

/// Steps on rows that no other part of the pass touches.
struct Part {
  std::vector<Step> steps;
  std::size_t first_slope = 0;  ///< its steps write their angles' gradients in turn, from here
};

struct Plan {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t stride =
      0;  ///< the elements of a row as the steps see it, of which those past the columns are 0
  std::size_t start = 0;  ///< the element that is 1 at first
  bool is_complex = false;
  std::vector<std::vector<Part>> passes;
  std::vector<AffineExpr> angles;
  std::vector<Index> slope_angles;  ///< the angle that each slope belongs to

  // What the steps point to.
  std::deque<std::vector<Pair>> row_pairs;
  std::deque<ColumnPairs> column_pairs;
  std::deque<std::vector<std::int8_t>> signs;
  std::deque<PhaseTerms> phase_terms;

  Plan(const std::vector<Move>& moves, const Side& row_side, const Side& column_side);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  [[nodiscard]] std::size_t size() const { return rows * columns; }
  [[nodiscard]] std::size_t element(bool with_lambda) const {
    return (is_complex ? 2 : 1) * (with_lambda ? 2 : 1);
  }
};

bool needs_complex(const std::vector<Move>& moves);

}  // namespace qnag::subspace
