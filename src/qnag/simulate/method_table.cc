#include <array>

#include "qnag/methods/chain/method.h"
#include "qnag/methods/density_matrix/method.h"
#include "qnag/methods/gpu/method.h"
#include "qnag/methods/light_cone/method.h"
#include "qnag/methods/state_vector/method.h"
#include "qnag/methods/subspace/method.h"
#include "qnag/methods/trajectories/method.h"
#include "qnag/simulate/choose_method.h"

namespace qnag {

std::span<const Method> method_table() {
  static constexpr std::array kTable = {
      Method{"state-vector", assess_state_vector},
      Method{"subspace", assess_subspace},
      Method{"chain", assess_chain},
      Method{"density-matrix", assess_density_matrix},
      Method{"trajectories", assess_trajectories},
      Method{"light-cone", assess_light_cone},  // last, since its search ends sooner with an offer to beat
      Method{"gpu", assess_gpu, Place::gpu},
  };
  return kTable;
}

}  // namespace qnag
