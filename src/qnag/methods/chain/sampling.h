#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/methods/chain/site.h"
#include "qnag/methods/draws.h"

namespace qnag::chain {

/// Receives '0' or '1' for each site, and how often they came.
using CountBits = std::function<void(const std::string& bits, std::uint64_t shots)>;

/// Measures the sites in turn. Shots that have agreed so far are one branch, and branches go side by side in
/// the lanes. The sites must outlive it.
class SiteSampler {
 public:
  explicit SiteSampler(std::span<const Site> sites);

  void prepare(std::span<const double> angles);

  /// The basis and the bits are by site. The letter I measures as Z does.
  void sample(std::string_view basis, std::uint64_t shots, Random& random, const CountBits& count) const;

 private:
  struct Branches;

  /// Measures the site that they have reached.
  void split(const Branches& branches, std::span<const Pair> state, Random& random,
             std::vector<Branches>& open) const;

  std::span<const Site> sites_;
  std::vector<std::vector<Pair>> states_;
  std::vector<std::vector<Pair>>
      norms_;  // after each site, the environment of those that follow, as the state of a dense site
  std::vector<std::array<Face, 2>> dense_faces_;  // of such a site, by its bonds
};

}  // namespace qnag::chain
