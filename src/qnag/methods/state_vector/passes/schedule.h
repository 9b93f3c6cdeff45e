#pragma once

// Orders rotations into passes over the state, and those of a pass into steps that one kernel can run.

#include <cstdint>
#include <ranges>
#include <vector>

#include "qnag/pauli/bit_algebra.h"
#include "qnag/pauli/rotation.h"

namespace qnag {

/// How many rotations a search may pass in vain. The limit keeps scheduling linear in the depth.
constexpr int look_ahead(int qubits) { return 8 * qubits + qubits * qubits / 2; }

/// Rotations that wait for their turn. One is ready if it commutes with all that wait before it.
class RotationQueue {
 public:
  RotationQueue(const std::vector<const Rotation*>& rotations, int qubits)
      : waiting_(rotations.rbegin(), rotations.rend()), qubits_(qubits) {}

  RotationQueue(const std::vector<Rotation>& rotations, int qubits) : qubits_(qubits) {
    waiting_.reserve(rotations.size());
    for (const Rotation& rotation : std::views::reverse(rotations)) waiting_.push_back(&rotation);
  }

  /// Offers each ready rotation to `accept`, in order, and moves those that it accepts to `taken`.
  template <class Accept>
  void take(const Accept& accept, std::vector<const Rotation*>& taken) {
    obstacles_.clear();
    passed_over_.clear();
    for (int misses = 0; !empty() && misses < look_ahead(qubits_) && obstacles_.dimension() < 2 * qubits_;) {
      const Rotation* const rotation = waiting_.back();
      waiting_.pop_back();
      if (obstacles_.let_pass(*rotation) && accept(*rotation)) {
        taken.push_back(rotation);
        misses = 0;
      } else {
        obstacles_.add(*rotation);
        passed_over_.push_back(rotation);
        ++misses;
      }
    }
    put_back(passed_over_);
  }

  void put_back(const std::vector<const Rotation*>& rotations) {
    waiting_.insert(waiting_.end(), rotations.rbegin(), rotations.rend());
  }

  [[nodiscard]] bool empty() const { return waiting_.empty(); }
  [[nodiscard]] int qubits() const { return qubits_; }

 private:
  std::vector<const Rotation*> waiting_;  // the first comes last
  int qubits_;
  Obstacles obstacles_;  // these two are of the present call to `take`
  std::vector<const Rotation*> passed_over_;
};

/// How large a tile may be. Its directions are flip masks: it holds the amplitudes that they connect.
struct TileLimits {
  int fixed = 0;                   ///< it includes this many first directions of the support
  int known = 0;                   ///< at most this many directions within the support
  int directions = 0;              ///< at most this many in all
  int support = kMaxPackedQubits;  ///< the support may grow to this many directions
};

struct TileWork {
  Span tile;
  std::vector<const Rotation*> rotations;
};

/// Takes from the queue as many rotations as one tile allows. `support` spans the flips made so far:
/// from |0...0>, all amplitudes outside it are zero, and the choice keeps it small for as long as it can.
TileWork fill_tile(RotationQueue& queue, const Span& support, const TileLimits& limits);

enum class StepKind : std::uint8_t {
  phases,  ///< any number of Z-product rotations, as one multiplication
  turns,   ///< any rotations with no controls, in order
  alone,   ///< one rotation of any kind
};

struct Step {
  StepKind kind = StepKind::alone;
  std::vector<const Rotation*> rotations;
};

/// Groups the rotations of a tile into few steps, and appends those.
void form_steps(const TileWork& work, int qubits, std::vector<Step>& steps);

/// Extends the support by the steps' flips, in the order of their first use, so that the nonzero amplitudes
/// are always a prefix. Returns the directions that their tile needs within the old support, as indices of
/// the state; the lowest `fixed_bits` bits come first.
Span extend_support(Span& support, std::vector<Step>& steps, int fixed_bits);

}  // namespace qnag
