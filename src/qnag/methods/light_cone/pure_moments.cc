// The echo of a term P is U* P U |0>, which is 0 on every qubit outside P's cone. Its first amplitude is <P>,
// and the overlap of two echoes is <P Q>, a sum over only the qubits that the cones share. So no joint cone
// is ever held.

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "qnag/base/memory.h"
#include "qnag/base/text.h"
#include "qnag/base/threads.h"
#include "qnag/methods/light_cone/moments.h"
#include "qnag/methods/light_cone/shapes.h"
#include "qnag/methods/state_vector/evaluator.h"

namespace qnag::cones {
namespace {

CompiledCircuit compile_echo(const Circuit& cone, const PauliProduct& term) {
  Circuit echo = cone;
  for (const auto& [qubit, letter] : term.factors) echo.add(fold_case(std::string(1, letter)), {qubit});
  for (auto gate = cone.operations.rbegin(); gate != cone.operations.rend(); ++gate)
    echo.operations.emplace_back(*gate).inverse = !gate->inverse;
  return compile(echo, {}, {.outputs = {{Output::Kind::amplitudes}}});
}

Shapes shapes_of_terms(const Experiment& experiment) {
  Expectations each;
  for (const PauliProduct* term : terms_of(experiment)) each.readouts.push_back({{{1, *term}}});
  std::optional<Shapes> found =
      find_shapes({experiment.circuit, std::move(each)}, kMaxPureConeQubits, HUGE_VAL);
  if (!found)
    reject("with shots, a light cone of {} has more than {} qubits; leave the shots out for the exact value",
           experiment.circuit.source, kMaxPureConeQubits);
  return std::move(*found);
}

struct Echoes {
  struct Echo {
    std::size_t circuit = 0;
    std::vector<std::uint32_t> angles;  // a place in `AngleMap`'s for each of its inputs
    std::vector<int> qubits;
  };

  explicit Echoes(const Experiment& experiment) : echoes(terms_of(experiment).size()) {
    const Shapes found = shapes_of_terms(experiment);
    angles = AngleMap(experiment.circuit, found.angles, 0);
    std::vector<std::vector<int>> cones(echoes.size());
    for (const Shape& shape : found.shapes) {
      for (const Row& row : shape.rows) {
        for (const Share& share : row.shares) {
          cones[share.readout] = found.cones[share.cone];
          echoes[share.readout] = {circuits.size() + share.term, row.angles, found.cones[share.cone]};
          bytes += state_bytes(shape.task.circuit.qubits, Precision::double_);
        }
      }
      require_memory(bytes, "the variance of shots on these light cones");
      for (const Observable& term : shape.task.expectations()->readouts)
        circuits.push_back(compile_echo(shape.task.circuit, term.terms[0].pauli));
    }
    pairs = std::make_unique<const TermPairs>(experiment, cones);
  }

  std::vector<Echo> echoes;  // by term
  std::vector<CompiledCircuit> circuits;
  AngleMap angles;
  std::unique_ptr<const TermPairs> pairs;
  double bytes = 0;
};

class PureMoments final : public Moments {
 public:
  explicit PureMoments(std::shared_ptr<const Echoes> compiled)
      : compiled_(std::move(compiled)),
        amplitudes_(compiled_->echoes.size()),
        moments_(amplitudes_.size() + compiled_->pairs->pairs.size()) {}

  [[nodiscard]] std::unique_ptr<Moments> copy() const override {
    return std::make_unique<PureMoments>(compiled_);
  }
  [[nodiscard]] double bytes() const override { return 2 * compiled_->bytes; }
  [[nodiscard]] const TermPairs& pairs() const override { return *compiled_->pairs; }

  std::span<const double> at(std::span<const double> inputs) override {
    const Vector earlier = std::exchange(angles_, {});  // it stays empty if this call is interrupted
    Vector angles;
    compiled_->angles.find_bases(inputs, angles);
    const std::size_t terms = amplitudes_.size();
    std::vector<std::size_t> changed;
    std::vector<bool> has_changed(terms);
    for (std::size_t term = 0; term < terms; ++term) {
      has_changed[term] =
          earlier.empty() || std::ranges::any_of(compiled_->echoes[term].angles,
                                                 [&](std::uint32_t i) { return angles[i] != earlier[i]; });
      if (has_changed[term]) changed.push_back(term);
    }
    evaluators_.resize(std::max<std::size_t>(evaluators_.size(), thread_count()));
    parallel_for(changed.size(), [&](std::size_t i, int worker) { run_echo(changed[i], angles, worker); });
    for (std::size_t p = 0; p < pairs().pairs.size(); ++p) {
      const auto [one, other] = pairs().pairs[p];
      if (has_changed[one] || has_changed[other]) moments_[terms + p] = overlap(one, other);
    }
    angles_ = std::move(angles);
    return moments_;
  }

 private:
  void run_echo(std::size_t term, const Vector& angles, int worker) {
    const Echoes::Echo& echo = compiled_->echoes[term];
    evaluators_[worker].resize(compiled_->circuits.size());
    std::unique_ptr<qnag::Evaluator>& evaluator = evaluators_[worker][echo.circuit];
    if (!evaluator) evaluator = std::make_unique<qnag::Evaluator>(compiled_->circuits[echo.circuit]);
    Vector own(echo.angles.size());
    std::ranges::transform(echo.angles, own.begin(), [&](std::uint32_t i) { return angles[i]; });
    amplitudes_[term].assign(std::size_t{2} << echo.qubits.size(), 0);
    evaluator->set_parameters(own);
    evaluator->set_call_data({.values = amplitudes_[term].data()});
    evaluator->evaluate(1);
    moments_[term] = amplitudes_[term][0];
  }

  [[nodiscard]] double overlap(std::size_t one, std::size_t other) const {
    const std::vector<int>& ones = compiled_->echoes[one].qubits;
    const std::vector<int>& others = compiled_->echoes[other].qubits;
    std::array<std::array<std::size_t, 2>, kMaxPureConeQubits + 1> shared{};  // each qubit's stride in either
    int count = 0;
    for (std::size_t i = 0; i < ones.size(); ++i) {
      const auto found = std::ranges::find(others, ones[i]);
      if (found != others.end())
        shared[count++] = {std::size_t{2} << i, std::size_t{2} << (found - others.begin())};
    }
    const Vector& a = amplitudes_[one];
    const Vector& b = amplitudes_[other];
    double sum = 0;
    for (std::size_t visit = 1, i = 0, j = 0; visit <= bit(count); ++visit) {
      sum += a[i] * b[j] + a[i + 1] * b[j + 1];
      i ^= shared[std::countr_zero(visit)][0];
      j ^= shared[std::countr_zero(visit)][1];
    }
    return sum;
  }

  std::shared_ptr<const Echoes> compiled_;
  Vector angles_;
  std::vector<Vector> amplitudes_;  // of each echo: each real part, then its imaginary part
  Vector moments_;
  std::vector<std::vector<std::unique_ptr<qnag::Evaluator>>> evaluators_;  // by thread, and by circuit
};

}  // namespace

std::unique_ptr<Moments> pure_moments(const Experiment& experiment) {
  return std::make_unique<PureMoments>(std::make_shared<const Echoes>(experiment));
}

}  // namespace qnag::cones
