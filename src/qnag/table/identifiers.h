#pragma once

// Columns that only tell rows apart. In a sorted file, or one that repeats a patient, they give the label
// away.

#include <cstdint>
#include <string>

#include "qnag/table/column.h"
#include "qnag/table/survey.h"

namespace qnag {

enum class Identifies : std::uint8_t {
  nothing,
  rows,
  groups,  ///< such as patients with a few rows each
};

/// Such as "id", "row no" or "user_id", or no name at all.
bool has_index_name(const std::string& name);

/// The plain cases: an index by name, text that hardly repeats, or a count of the rows.
bool is_plain_index(const Column& column);

/// Judges by the name and by how the values behave beside the label. docs/tables.md has the rules.
Identifies what_it_identifies(const Column& column, const Survey& survey, const Column& label);

/// Whether it names groups of rows that `what_it_identifies` passes over: a few subjects with one label each,
/// or those under a rarer name, such as "speaker".
bool identifies_subjects(const Column& column, const Column& label);

}  // namespace qnag
