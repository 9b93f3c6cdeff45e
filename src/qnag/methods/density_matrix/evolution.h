#pragma once

#include <array>
#include <span>
#include <vector>

#include "qnag/base/memory.h"
#include "qnag/methods/density_matrix/plan.h"
#include "qnag/methods/mixed/transfers.h"

namespace qnag::density {

/// Runs a plan forward and back. A channel cannot be undone, so the way back needs the earlier states. As
/// many are stored as fit in a fixed room, and the others are computed again from those.
class Evolution {
 public:
  /// Both must outlive it.
  Evolution(const Plan& plan, const mixed::Transfers& transfers) : plan_(&plan), transfers_(&transfers) {}

  [[nodiscard]] static double bytes(const Plan& plan, bool with_gradient);

  /// The final tensors of all records, until the next call.
  std::span<const double> forward(std::span<const double> angles, bool goes_back);

  /// After `forward`: room for the derivative by each entry of those tensors, set to 0.
  std::span<double> final_adjoint();

  /// Adds the gradient that follows from it.
  void backward(std::span<const double> angles, std::span<double> by_angle);

 private:
  struct Checkpoint {
    std::size_t stage = 0;  // that comes next
    std::size_t offset = 0;
  };

  [[nodiscard]] std::size_t size_before(std::size_t stage) const;
  [[nodiscard]] std::size_t next_checkpoint(std::size_t target) const;
  [[nodiscard]] std::size_t used_room() const;
  const double* state_before(std::size_t target, std::span<const double> angles);
  void run(const Stage& stage, std::span<const double> angles, const double* before, double* after);
  void run_back(const Stage& stage, std::span<const double> angles, const double* before,
                std::span<double> by_angle);

  const Plan* plan_;
  const mixed::Transfers* transfers_;
  std::array<Buffer, 2> states_;
  std::array<Buffer, 2> adjoints_;  // the first is the present one
  Buffer stored_;
  std::size_t room_ = 0;
  std::vector<Checkpoint> checkpoints_;
  std::vector<mixed::Transfer> products_;
};

}  // namespace qnag::density
