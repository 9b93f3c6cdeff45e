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
  const Cone cone = finder.find(term.factors).value();
  for (const Cone::Member& member : cone.members) {
    if (member.gate != nullptr) member.gate->for_each_qubit([&](int qubit) { qubits.insert(qubit); });
    if (member.event != nullptr) qubits.insert(member.event->qubits.begin(), member.event->qubits.end());
  }
  return {qubits.begin(), qubits.end()};
}

struct JointCones {
  TermPairs pairs;
  Compiled cones;
};

class JointMoments final : public Moments {
 public:
  explicit JointMoments(std::shared_ptr<const JointCones> compiled)
      : compiled_(std::move(compiled)),
        evaluator_(compiled_->cones, /*keeps_values=*/true),
        moments_(compiled_->cones.found.constants.size()) {}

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

Offer offer_joint_moments(const CircuitTask& task, const Chooser& chooser) {
  ConeFinder finder(task.circuit);
  std::vector<Observable> readouts = each_term(task);
  std::vector<std::vector<int>> cones;
  for (const Observable& term : readouts) cones.push_back(qubits_that_matter(term.terms[0].pauli, finder));
  TermPairs found(task, cones);
  for (const auto& [one, other] : found.pairs)
    readouts.push_back({{{1, product_of(*found.terms[one], *found.terms[other])}}});
  std::optional<Shapes> shapes =
      find_shapes(task, readouts, task.readout_errors.is_symmetric() ? ReadoutErrors() : task.readout_errors,
                  chooser, {});
  if (!shapes)
    return refuse("needs the joint cone of each two terms for the variance of shots, and one is too wide");
  const Cost cost = cost_of(*shapes, share_of_gradient(task));
  return {cost,
          [&task, found = std::move(found), shapes = std::move(*shapes)](Cost assessed) mutable -> Program {
            const auto joint = std::make_shared<const JointCones>(
                JointCones{std::move(found), Compiled(task.circuit, 0, std::move(shapes))});
            assessed.bytes = joint->cones.bytes;
            return {.cost = assessed, .term_sampler = [&task, joint] {
                      return moment_sampler(task.readout_errors, std::make_unique<JointMoments>(joint));
                    }};
          }};
}

}  // namespace qnag::cones
