#pragma once

// What is read from a density matrix: which letters that needs, and where they lie in the end.

#include "qnag/methods/density_matrix/plan.h"
#include "qnag/methods/method.h"

namespace qnag::density {

ReadLetters letters_for(const Values& wanted, int qubits);

/// For the outcomes in each of these bases.
ReadLetters letters_for(std::span<const Basis> bases, int qubits);

/// Draws the outcomes in one of those bases from the final tensors. No shots give their probabilities.
void sample(const Plan& plan, std::span<const double> state, const Basis& basis, std::uint64_t shots,
            Random& random, const TallyShots& tally);

class Reader {
 public:
  Reader(const Plan& plan, const Values& wanted);

  /// The outputs' values are added to, and follow one another.
  void read(std::span<const double> state, std::span<double> readouts, double* state_values) const;

  /// Its transpose.
  void add_adjoint(std::span<const double> cotangents, const double* state_cotangents,
                   std::span<double> adjoint) const;

 private:
  struct Term {
    std::size_t readout = 0;
    std::size_t place = 0;
    double weight = 0;
  };
  struct Table {
    std::vector<std::uint32_t> places;
    bool is_of_outcomes = false;
  };

  std::size_t record_size_;
  Vector constants_;
  std::vector<Term> terms_;
  std::vector<Table> tables_;
};

}  // namespace qnag::density
