#pragma once

#include <memory>
#include <string>
#include <variant>

#include "qnag/problems/maxcut/graph_file.h"
#include "qnag/problems/molecule/molecule.h"
#include "qnag/problems/objective_sum.h"

namespace qnag {

/// An input that a job is given in memory, in place of a file.
struct InputObject {
  using Value = std::variant<Circuit, Observable, Molecule, GraphEntries, ObjectiveSum>;
  Value value;

  /// What messages and run folders call it.
  [[nodiscard]] std::string name() const;
};

/// How a checkpoint holds it (docs/formats.md).
std::string object_to_text(const InputObject& object);

/// A graph or a sum from that text. It is null for any other, which the input's usual reader takes.
std::shared_ptr<const InputObject> object_from_text(const std::string& text, const std::string& source);

}  // namespace qnag
