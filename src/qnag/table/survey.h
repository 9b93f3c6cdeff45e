#pragma once

// What a column's cells are, before any is converted.

#include <string>

#include "qnag/table/cells.h"

namespace qnag {

/// A cell under the two conventions that could apply to it: point or comma, or day or month first.
struct Conventions {
  std::size_t only_first = 0;  ///< cells that only the first can read
  std::size_t only_second = 0;
};

struct Survey {
  bool is_date = false;
  std::string unit;        ///< a word that follows the numbers, as in "38.9 mm"
  std::string_view sign;   ///< the first currency or per cent sign
  std::size_t values = 0;  ///< numbers or dates
  std::size_t gaps = 0;    ///< cells that may mark a gap; those that surely do are not counted at all
  std::size_t words = 0;
  std::size_t distinct_values = 0;  ///< these two are counted up to a hundred
  std::size_t distinct_words = 0;
  std::string middle_word;
  std::size_t long_numbers = 0;    ///< whole, and with more digits than a double holds
  std::size_t padded_numbers = 0;  ///< whole, and with a leading zero
  Conventions conventions;

  [[nodiscard]] bool is_empty() const { return values + gaps + words == 0; }

  /// Too many to be categories, or hardly ever repeated.
  [[nodiscard]] bool has_many_values() const;

  /// Whether it is read as numbers or dates. A few words among them are typos, never a reason to read them as
  /// text.
  [[nodiscard]] bool is_measured() const;
  [[nodiscard]] bool is_numeric() const { return is_measured() && !is_date; }

  /// A sole word that outnumbers the values stands for a missing cell. Empty if there is none.
  [[nodiscard]] std::string gap_word() const;
};

Survey survey_cells(const Cells& cells);

/// The cell without this unit at its end.
std::string_view without_unit(std::string_view cell, std::string_view unit);

}  // namespace qnag
