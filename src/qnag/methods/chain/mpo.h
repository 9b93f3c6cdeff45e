#pragma once

// Pauli sums along the line, as a matrix product operator. At a cut, a channel stands for all the terms that
// begin alike and have not ended.

#include <span>
#include <vector>

#include "qnag/base/vectors.h"
#include "qnag/circuit/readout_errors.h"

namespace qnag::chain {

/// A channel before a site goes on, with this letter, as a channel after it.
struct Link {
  std::size_t from = 0;
  std::size_t to = 0;
  char letter = 'I';
};

/// A term's last letter.
struct Ending {
  std::size_t from = 0;
  std::size_t readout = 0;
  char letter = 'I';
  double weight = 0;
};

class Mpo {
 public:
  /// Each letter stands for offset + scale * letter, by the readout error of its qubit.
  Mpo(std::span<const Observable> readouts, std::span<const int> place_of, const ReadoutErrors& by_qubit);

  ReadoutErrors errors;  ///< by site

  /// Before each site, and after the last. The first channel of a cut is the identity.
  std::vector<std::size_t> counts;
  Vector constants;  ///< the identity's weight in each readout

  /// These are by site, and are empty until `connect` is called.
  std::vector<std::vector<Link>> links;
  std::vector<std::vector<Ending>> endings;
  void connect();

 private:
  struct Prefix {
    std::size_t shorter = 0;
    char letter = 'I';
    int last_site = 0;  // that needs it
  };
  std::vector<Prefix> prefixes_;
  std::vector<std::vector<std::size_t>> born_;  // at each site
  std::vector<std::vector<Ending>> ending_prefixes_;
};

}  // namespace qnag::chain
