// The echo of a term P is U* P U |0>, which is 0 on every qubit outside P's cone. Its first amplitude is <P>,
// and the overlap of two echoes is <P Q>, a sum over only the qubits that the cones share. So no joint cone
// is ever held.

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/base/threads.h"
#include "qnag/methods/angle_map.h"
#include "qnag/methods/light_cone/moments.h"

namespace qnag::cones {
namespace {

std::shared_ptr<const CircuitTask> echo_task(const Circuit& cone, const PauliProduct& term) {
  Circuit echo = cone;
  for (const auto& [qubit, letter] : term.factors) echo.add(fold_case(std::string(1, letter)), {qubit});
  for (auto gate = cone.operations.rbegin(); gate != cone.operations.rend(); ++gate)
    echo.operations.emplace_back(*gate).inverse = !gate->inverse;
  return std::make_shared<const CircuitTask>(CircuitTask{
      std::move(echo), Values{.usage = {.with_gradient = false}, .outputs = {{Output::Kind::amplitudes}}}});
}

struct Echoes {
  struct Echo {
    std::size_t circuit = 0;
    std::vector<std::uint32_t> angles;  // a place in `AngleMap`'s for each of its inputs
    std::vector<int> qubits;
  };

  Echoes(const CircuitTask& task, const Shapes& found, const Chooser& chooser)
      : echoes(found.constants.size()), angles(task.circuit, found.angles, 0) {
    std::vector<std::vector<int>> cones(echoes.size());
    for (const Shape& shape : found.shapes) {
      for (const Row& row : shape.rows) {
        for (const Share& share : row.shares) {
          cones[share.readout] = found.cones[share.cone];
          echoes[share.readout] = {circuits.size() + share.term, row.angles, found.cones[share.cone]};
        }
      }
      for (const Observable& term : shape.task->values()->readouts) {
        const Choice choice = chooser.for_part(echo_task(shape.task->circuit, term.terms[0].pauli));
        if (choice.method == nullptr)
          reject("the echo of a light cone cannot be simulated: {}", choice.reasons);
        circuits.push_back(choice.compile());
      }
    }
    pairs = std::make_unique<const TermPairs>(task, cones);
  }

  std::vector<Echo> echoes;  // by term
  std::vector<Program> circuits;
  AngleMap angles;
  std::unique_ptr<const TermPairs> pairs;
};

class PureMoments final : public Moments {
 public:
  explicit PureMoments(std::shared_ptr<const Echoes> compiled)
      : compiled_(std::move(compiled)),
        amplitudes_(compiled_->echoes.size()),
        moments_(amplitudes_.size() + compiled_->pairs->pairs.size()) {}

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
    std::unique_ptr<BlockEvaluator>& evaluator = evaluators_[worker][echo.circuit];
    if (!evaluator) evaluator = compiled_->circuits[echo.circuit].evaluator();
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
  std::vector<std::vector<std::unique_ptr<BlockEvaluator>>> evaluators_;  // by thread, and by circuit
};

}  // namespace

Offer offer_pure_moments(const CircuitTask& task, Shapes of_terms, const Chooser& chooser) {
  static constexpr Rate kEcho{"light-cone: an echo", 880};
  static constexpr Rate kEchoAmplitude{"light-cone: an amplitude of an echo", 33};
  static constexpr Rate kCompiledEcho{"light-cone: compiling a gate of an echo", 3100, Paid::once};
  Cost cost = cost_of_search(static_cast<double>(of_terms.cones.size()), of_terms.gates);
  for (const Shape& shape : of_terms.shapes) {
    double echoes = 0;
    for (const Row& row : shape.rows) echoes += static_cast<double>(row.shares.size());
    cost.add(kEcho, echoes);
    cost.add(kEchoAmplitude, std::ldexp(echoes, shape.task->circuit.qubits));
    cost.add(kCompiledEcho, echoes * static_cast<double>(shape.task->circuit.operations.size()));
    cost.add_part(shape.choice.cost, echoes);
    cost.bytes += echoes * std::ldexp(32, shape.task->circuit.qubits);
  }
  return {cost, [&task, chooser, found = std::move(of_terms)](const Cost& assessed) -> Program {
            return {.cost = assessed,
                    .term_sampler = [&task, echoes = std::make_shared<const Echoes>(task, found, chooser)] {
                      return moment_sampler(task.readout_errors, std::make_unique<PureMoments>(echoes));
                    }};
          }};
}

}  // namespace qnag::cones
