#include "qnag/methods/state_vector/passes/schedule.h"

namespace qnag {

std::vector<const Rotation*> RotationQueue::take(const std::function<bool(const Rotation&)>& accept) {
  // Looking only so far past the last one taken keeps scheduling linear in the depth.
  const int patience = 8 * qubits_ + qubits_ * qubits_ / 2;
  std::vector<const Rotation*> taken;
  std::vector<const Rotation*> passed_over;
  Obstacles obstacles;
  for (int misses = 0; !waiting_.empty() && misses < patience && obstacles.dimension() < 2 * qubits_;) {
    const Rotation* const rotation = waiting_.front();
    waiting_.pop_front();
    if (obstacles.let_pass(*rotation) && accept(*rotation)) {
      taken.push_back(rotation);
      misses = 0;
    } else {
      obstacles.add(*rotation);
      passed_over.push_back(rotation);
      ++misses;
    }
  }
  put_back(passed_over);
  return taken;
}

}  // namespace qnag
