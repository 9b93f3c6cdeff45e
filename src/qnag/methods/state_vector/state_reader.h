#pragma once

#include <span>
#include <vector>

#include "qnag/circuit/output.h"
#include "qnag/methods/state_vector/stored_rows.h"
#include "qnag/pauli/frame.h"

namespace qnag {

/// Takes outputs from stored states. The frame must only permute, so that a stored amplitude is a true
/// one but for its place and its sign.
class StateReader {
 public:
  StateReader() = default;
  StateReader(std::vector<Output> outputs, const Frame& frame, const Span& support, int qubits);

  [[nodiscard]] bool empty() const { return outputs_.empty(); }

  /// Adds to the call's values. If the rows have a lambda, it also adds half the cotangent of each amplitude
  /// there.
  void read(const StoredRows& rows, const CallData& call) const;

 private:
  struct Row;

  void read_probabilities(const Output& output, const Row& row) const;

  std::vector<Output> outputs_;
  int qubits_ = 0;
  Mask origin_ = 0;          // the true index of stored index 0
  std::vector<Mask> moves_;  // of the true index, for each stored bit
  Mask negations_ = 0;       // moves of these qubits change the sign
  Amplitude phase_ = 1;      // at the origin
};

}  // namespace qnag
