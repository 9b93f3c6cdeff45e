#include <array>

#include "qnag/methods/chain/method.h"
#include "qnag/methods/density_matrix/method.h"
#include "qnag/methods/gpu/method.h"
#include "qnag/methods/light_cone/method.h"
#include "qnag/methods/state_vector/method.h"
#include "qnag/methods/subspace/method.h"
#include "qnag/methods/trajectories/method.h"

namespace qnag {

std::span<const Method> method_table() {
  static constexpr std::array kTable = {
      Method{"state-vector", assess_state_vector, compile_state_vector, false, true},
      Method{"subspace", assess_subspace, compile_subspace, false, true},
      Method{"light-cone", assess_light_cone, compile_light_cone},
      Method{"chain", assess_chain, compile_chain},
      Method{"density-matrix", assess_density_matrix, compile_density_matrix, false, true},
      Method{"trajectories", assess_trajectories, compile_trajectories},
      Method{"gpu", assess_gpu, compile_gpu, true},
  };
  return kTable;
}

}  // namespace qnag
