#pragma once

#include <memory>
#include <vector>

#include "qnag/methods/subspace/space.h"

namespace qnag::subspace {

/// A Hamiltonian takes far longer to compile than a short circuit, and programs try many circuits on one. So
/// the last few operators are kept, up to 64 MiB in all. One is used again only for exactly equal terms and
/// counts, and so changes no bit of a result.
std::shared_ptr<const Operator> recent_or_new_operator(std::vector<FramedTerm> terms, const Space& space,
                                                       bool is_complex);

}  // namespace qnag::subspace
