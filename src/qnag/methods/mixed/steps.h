#pragma once

// A circuit with noise as steps on one or two qubits, for the density matrix and for trajectories alike.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "qnag/circuit/circuit.h"

namespace qnag::mixed {

struct Step {
  enum class Kind : std::uint8_t {
    block,    ///< gates and channels in a row
    measure,  ///< into a bit, before the end
    skip,
  };
  Kind kind = Kind::block;
  FewQubits qubits;
  std::size_t ordinal = 0;  ///< how many operations and events come before it in the circuit
  bool is_conditional = false;
  Mask last_on = 0;                    ///< bit i is set if no later step has its qubit i
  std::shared_ptr<const Event> event;  ///< unless it is a block

  /// Such steps keep their order.
  [[nodiscard]] bool is_classical() const { return is_conditional || kind != Kind::block; }
};

/// One of these two is set.
struct Member {
  const Operation* gate = nullptr;
  const Event* event = nullptr;
};

/// The steps in an order that begins each qubit late and finishes it early, so that few are held at once.
/// Every qubit has a step, and final measurements have none. The circuit must outlive it.
class Schedule {
 public:
  explicit Schedule(const Circuit& circuit);

  /// In gates of one and two qubits.
  [[nodiscard]] const Circuit& circuit() const { return rewritten_ ? *rewritten_ : *written_; }

  std::vector<Step> steps;
  std::vector<std::vector<Member>> members;  ///< by step

 private:
  const Circuit* written_;
  std::unique_ptr<Circuit> rewritten_;
};

/// Completes the sentence that a method's name begins, if the circuit cannot be cut into steps, or only into
/// so many that a method for pure states must be better.
std::optional<std::string> why_not_steps(const Circuit& circuit);

/// What one branch has measured, and what it skips.
struct Record {
  std::string bits;  ///< '0' or '1' for each
  std::size_t resumes_at = 0;

  [[nodiscard]] bool runs(const Step& step) const {
    return !step.is_conditional || step.ordinal >= resumes_at;
  }
  void follow_skip(const Step& step);

  auto operator<=>(const Record&) const = default;
};

}  // namespace qnag::mixed
