#include "qnag/simulate/term_sampler.h"

#include <utility>

#include "qnag/methods/draws.h"

namespace qnag {
namespace {

// The qubits that a term names. A mask holds the lowest, which are all of them in a narrow circuit.
struct NamedQubits {
  Mask low = 0;
  std::vector<int> high;

  explicit NamedQubits(const PauliProduct& term) {
    for (const auto& [qubit, letter] : term.factors) {
      if (qubit < kMaxPackedQubits) low |= bit(qubit);
      if (qubit >= kMaxPackedQubits) high.push_back(qubit);
    }
  }

  [[nodiscard]] double sign_of(const WideMask& outcome) const {
    bool is_odd = parity(outcome.low() & low);
    for (const int qubit : high) is_odd = is_odd != outcome.has(qubit);
    return 1 - 2 * static_cast<int>(is_odd);
  }
};

struct BasisTerms {
  std::vector<int> measured;
  std::vector<NamedQubits> terms;
};

class ParitySampler final : public TermSampler {
 public:
  ParitySampler(const Program& program, const std::vector<BasisTerms>& bases)
      : outcomes_(program.sampler()), errors_(program.task->readout_errors), bases_(bases) {}

  void prepare(std::span<const double> inputs) override { outcomes_->prepare(inputs); }

  void add_shots(std::size_t basis, std::span<const TermShare> shares, std::uint64_t shots, Random& random,
                 ShotSums& sums) override {
    const BasisTerms& own = bases_[basis];
    shot_.assign(sums.sums.size(), 0);
    const auto add = [&](const WideMask& reading, double count) {
      for (std::size_t t = 0; t < shares.size(); ++t)
        shot_[shares[t].output] += shares[t].weight * own.terms[t].sign_of(reading);
      for (std::size_t i = 0; i < shot_.size(); ++i) sums.add(i, std::exchange(shot_[i], 0), count);
    };
    outcomes_->draw(basis, shots, random, [&](const std::string&, const WideMask& outcome, double count) {
      errors_.any() ? misread(outcome, count, own.measured, errors_, random, add) : add(outcome, count);
    });
  }

 private:
  std::unique_ptr<Sampler> outcomes_;
  const ReadoutErrors& errors_;
  const std::vector<BasisTerms>& bases_;
  Vector shot_;  // each output's value
};

}  // namespace

Maker<TermSampler> term_samplers(const Program& program) {
  if (program.term_sampler) return program.term_sampler;
  const auto bases = std::make_shared<std::vector<BasisTerms>>();
  for (const Basis& basis : program.task->samples()->bases) {
    BasisTerms& own = bases->emplace_back();
    for (int qubit = 0; qubit < std::ssize(basis.letters); ++qubit) {
      if (basis.letters[qubit] != 'I') own.measured.push_back(qubit);
    }
    for (const PauliProduct& term : basis.terms) own.terms.emplace_back(term);
  }
  return [&program, bases] { return std::make_unique<ParitySampler>(program, *bases); };
}

}  // namespace qnag
