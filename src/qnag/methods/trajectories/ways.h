#pragma once

// The ways that each stage can go, as the matrices of its Kraus operators.

#include <string_view>
#include <vector>

#include "qnag/methods/mixed/transfers.h"
#include "qnag/methods/trajectories/plan.h"

namespace qnag::trajectories {

struct Ways {
  std::vector<Vector> matrices;  ///< for the stage's contraction. A measurement reports 1 on the odd ones
  Vector skipped;                ///< the identity, for a conditional stage

  /// A bound, for every state, on the probability of any way but the first.
  double doubt = 0;
};

class WayTable {
 public:
  /// Both must outlive it.
  WayTable(const Plan& plan, const mixed::Transfers& transfers);

  /// Only blocks whose matrices have changed are split into operators again.
  void set_inputs(std::span<const double> inputs);

  /// With a letter for each qubit. I is measured as Z.
  void set_basis(std::string_view basis);

  [[nodiscard]] const Ways& operator[](std::size_t stage) const { return ways_[stage]; }

 private:
  const Plan* plan_;
  const mixed::Transfers* transfers_;
  std::vector<Ways> ways_;
  std::vector<Vector> known_transfers_;  // these two are by stage
};

}  // namespace qnag::trajectories
