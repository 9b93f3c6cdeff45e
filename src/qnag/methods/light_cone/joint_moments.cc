// With noise on gates, or uneven readout errors, the product of two terms is a term like any other, on their
// joint cone.

#include <cmath>
#include <set>
#include <utility>

#include "qnag/lowering/cone_finder.h"
#include "qnag/methods/light_cone/evaluator.h"
#include "qnag/methods/light_cone/moments.h"

namespace qnag::cones {
namespace {

// Noise on two qubits ties their terms together even where it widens neither's cone.
std::vector<int> qubits_that_matter(const PauliProduct& term, ConeFinder& finder) {
  std::set<int> qubits;
  for (const PauliFactor& factor : term.factors) qubits.insert(factor.qubit);
  const Cone cone = finder.find(term.factors, kMaxQubits).value_or(Cone());
  for (const Cone::Member& member : cone.members) {
    if (member.gate != nullptr) member.gate->for_each_qubit([&](int qubit) { qubits.insert(qubit); });
    if (member.noise != nullptr) qubits.insert(member.noise->qubits.begin(), member.noise->qubits.end());
  }
  return {qubits.begin(), qubits.end()};
}

struct JointCones {
  JointCones(TermPairs from_pairs, const CircuitTask& task, Shapes shapes)
      : pairs(std::move(from_pairs)), cones(task, std::move(shapes)) {}

  TermPairs pairs;
  Compiled cones;
};

class JointMoments final : public Moments {
 public:
  explicit JointMoments(std::shared_ptr<const JointCones> compiled)
      : compiled_(std::move(compiled)),
        evaluator_(compiled_->cones, /*keeps_values=*/true),
        moments_(compiled_->cones.found.constants.size()) {}

  [[nodiscard]] std::unique_ptr<Moments> copy() const override {
    return std::make_unique<JointMoments>(compiled_);
  }
  [[nodiscard]] double bytes() const override { return compiled_->cones.bytes; }
  [[nodiscard]] const TermPairs& pairs() const override { return compiled_->pairs; }

  std::span<const double> at(std::span<const double> angles) override {
    evaluator_.set_parameters(angles);
    evaluator_.evaluate(1);
    for (std::size_t i = 0; i < moments_.size(); ++i) moments_[i] = evaluator_.readouts()[i * kBlockRows];
    return moments_;
  }

 private:
  std::shared_ptr<const JointCones> compiled_;
  Evaluator evaluator_;
  Vector moments_;
};

}  // namespace

std::unique_ptr<Moments> joint_moments(const Experiment& experiment) {
  ConeFinder finder(experiment.circuit);
  Expectations each{.usage = {.with_gradient = false}};
  std::vector<std::vector<int>> cones;
  for (const PauliProduct* term : terms_of(experiment)) {
    each.readouts.push_back({{{1, *term}}});
    cones.push_back(qubits_that_matter(*term, finder));
  }
  TermPairs found(experiment, cones);
  for (const auto& [one, other] : found.pairs)
    each.readouts.push_back({{{1, product_of(*found.terms[one], *found.terms[other])}}});
  const CircuitTask task{
      experiment.circuit, std::move(each),
      experiment.readout_errors.is_symmetric() ? ReadoutErrors() : experiment.readout_errors};
  std::optional<Shapes> shapes = find_shapes(task, kMaxPureConeQubits, HUGE_VAL);
  if (!shapes) return nullptr;
  return std::make_unique<JointMoments>(
      std::make_shared<const JointCones>(std::move(found), task, std::move(*shapes)));
}

}  // namespace qnag::cones
