#pragma once

// The column to predict: which it is, and its classes or numbers.

#include <cstdint>
#include <set>

#include "qnag/table/column_reader.h"

namespace qnag {

constexpr std::size_t kMaxClasses = 1000;

/// What a program that reads the classes' names should turn them into.
enum class ClassType : std::uint8_t { text, integer, real, boolean };

/// The last column, if it is plainly the label. Otherwise throws, and lists the likely ones.
std::size_t guess_label(const ColumnReader& reader, const std::set<std::size_t>& excluded, bool regress);

Column read_target(const ColumnReader& reader, std::size_t index);

struct ClassRules {
  bool as_text = false;
  CaseRule case_rule = CaseRule::ask;
  bool is_literal = false;  ///< NA is never a class, and numbers are known by their values
};

/// Classes keep their spelling. Numbered ones come in the order of their values.
Column read_classes(const ColumnReader& reader, std::size_t index, const ClassRules& rules);

/// The narrowest type that holds each name and keeps them all apart.
ClassType type_of_classes(const std::vector<std::string>& classes);

}  // namespace qnag
