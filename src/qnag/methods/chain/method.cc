#include "qnag/methods/chain/method.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/base/text.h"
#include "qnag/circuit/decompose.h"
#include "qnag/circuit/transform.h"
#include "qnag/methods/chain/evaluator.h"
#include "qnag/methods/chain/final_cliffords.h"
#include "qnag/methods/chain/meter.h"
#include "qnag/methods/chain/sampling.h"
#include "qnag/methods/state_vector/method.h"

namespace qnag {
namespace {

using chain::kMaxBonds;

// Nothing if its gates are narrow already.
std::optional<Circuit> narrowed(const Circuit& circuit) {
  if (std::ranges::all_of(circuit.operations, [](const Operation& gate) { return gate.width() <= 2; }))
    return std::nullopt;
  return as_narrow_gates(circuit);
}

// One way to lay a task out along a line.
struct Arrangement {
  Arrangement(const Circuit& circuit, std::span<const Operation> operations,
              std::span<const Observable> readouts)
      : network(chain::network_of(circuit, operations)),
        line(chain::find_line(network)),
        mpo(readouts, line.place_of) {}

  [[nodiscard]] int widest_cut() const { return std::ranges::max(line.cuts); }

  chain::TensorNetwork network;
  chain::Line line;
  chain::Mpo mpo;
};

Cost cost_of(const CircuitTask& task, const Arrangement& arrangement) {
  const auto& [network, line, mpo] = arrangement;
  const auto readouts = static_cast<double>(mpo.constants.size());
  std::vector<int> ending(line.qubits.size());
  for (const auto& [one, other] : network.bonds) ++ending[std::max(line.place_of[one], line.place_of[other])];
  Cost cost;
  double passing_bytes = 0;
  for (std::size_t i = 0; i < line.qubits.size(); ++i) {
    const double left = std::ldexp(1, line.cuts[i]);
    const double right = std::ldexp(1, line.cuts[i + 1]);
    const double entries = std::ldexp(right, ending[i]);
    const double settings = entries * std::ldexp(1, ending[i]) / left;
    const double factors = 1 + static_cast<double>(network.factors[line.qubits[i]].size());
    const double environments =
        static_cast<double>(mpo.counts[i]) + (readouts > 1 ? 1 + readouts / 2 : readouts);
    cost.cycles += environments * (1000 + entries * (30 + 2.5 * (left + right)) + 20 * left * right) +
                   factors * (400 + 20 * settings);
    cost.bytes += 16 * (static_cast<double>(mpo.counts[i]) + 1) * left * left;
    passing_bytes = std::max(passing_bytes, 64 * (environments + readouts) * std::max(left, right) * right +
                                                32 * factors * settings);
    if (task.expectations() != nullptr) continue;
    cost.cycles +=
        std::min(static_cast<double>(task.shots()), std::exp2(i)) * (100 + entries + right * right);
    cost.bytes += 32 * settings;
  }
  cost.bytes += passing_bytes;
  return cost;
}

// `circuit` is the task's, in gates on one and two qubits.
Arrangement best_arrangement(const CircuitTask& task, const Circuit& circuit) {
  if (task.expectations() == nullptr) return {circuit, circuit.operations, {}};
  std::vector<Observable> readouts;
  for (const Observable& readout : task.expectations()->readouts)
    readouts.push_back(as_misread(readout, task.readout_errors));
  Arrangement whole(circuit, circuit.operations, readouts);
  const std::optional<chain::Shortened> shortened = chain::absorb_final_cliffords(circuit, readouts);
  if (!shortened) return whole;
  Arrangement other(circuit, shortened->operations, shortened->readouts);
  const auto rank = [&](const Arrangement& each) {
    return std::pair(std::max(each.widest_cut(), kMaxBonds), cost_of(task, each).cycles);
  };
  return rank(other) < rank(whole) ? std::move(other) : std::move(whole);
}

class ChainProgram : public Program {
 public:
  ChainProgram(const CircuitTask& task, const Circuit& circuit, Arrangement arrangement)
      : task_(task),
        line_(std::move(arrangement.line)),
        compiled_{chain::sites_of(arrangement.network, line_), std::move(arrangement.mpo),
                  AngleMap(circuit, arrangement.network.angles,
                           task.expectations() == nullptr ? 0 : task.expectations()->usage.row_inputs)} {
    compiled_.mpo.connect();
  }

  [[nodiscard]] std::unique_ptr<BlockEvaluator> evaluator() const override {
    return std::make_unique<chain::Evaluator>(compiled_);
  }

  [[nodiscard]] std::unique_ptr<Meter> meter(const SharedExperiment& experiment) const override {
    return experiment->circuit.qubits <= kQubitsOfCheapShots ? pure_meter(*experiment)
                                                             : chain::make_meter(experiment);
  }

  void count(const Pauli& basis, Random& random, const TallyAfter& tally_after) const override {
    count_by_wide(basis, random, tally_after);
  }

  void count_wide(Random& random, const TallyOnes& tally) const override {
    Vector angles;
    compiled_.angles.find_bases({}, angles);
    chain::Sampler sampler(compiled_.sites);
    sampler.prepare(angles);
    const std::string earlier_bits(task_.circuit.bits(), '0');
    sampler.sample(std::string(line_.qubits.size(), 'Z'), task_.shots(), random,
                   [&](const std::string& bits, std::uint64_t shots) {
                     tally(
                         earlier_bits, [&](int qubit) { return bits[line_.place_of[qubit]] == '1'; },
                         static_cast<double>(shots));
                   });
  }

  [[nodiscard]] std::string explain() const override {
    return fmt::format("Plan for a line in {} order; a cut has up to {} and {}\n",
                       std::ranges::is_sorted(line_.qubits) ? "the qubits' own" : "a new",
                       counted(std::ranges::max(line_.cuts), "bond"),
                       counted(std::ranges::max(compiled_.mpo.counts), "channel"));
  }

 private:
  const CircuitTask& task_;
  chain::Line line_;
  chain::Compiled compiled_;
};

}  // namespace

Assessment assess_chain(const CircuitTask& task) {
  const Circuit& circuit = task.circuit;
  if (const std::optional<Refusal> refusal = why_not_pure(task)) return *refusal;
  if (has_transforms(circuit)) return Refusal{"takes only gates"};
  if (task.expectations() == nullptr && task.shots() == 0) return Refusal{"lists no probabilities"};
  const auto too_wide = [](std::ptrdiff_t bonds, bool is_bound) {
    return Refusal{
        fmt::format("takes at most {} two-qubit gates across a cut, but its best line has {}{}, so {} "
                    "{:.2g}% of those would fit",
                    kMaxBonds, is_bound ? "at least " : "", bonds, is_bound ? "at most" : "about",
                    100.0 * kMaxBonds / static_cast<double>(bonds))};
  };
  // These two spare most circuits the search. A spelled RZZ is two gates and one bond.
  const auto joining =
      std::ranges::count_if(circuit.operations, [](const Operation& gate) { return gate.width() > 1; });
  if (const auto least = joining / (std::ptrdiff_t{2} * circuit.qubits); least > kMaxBonds)
    return too_wide(least, true);
  if (std::ranges::any_of(circuit.operations,
                          [](const Operation& gate) { return gate.width() > kMaxGateQubits; }))
    return Refusal{fmt::format("takes gates of at most {} qubits", kMaxGateQubits)};
  const std::optional<Circuit> narrow = narrowed(circuit);
  const Arrangement best = best_arrangement(task, narrow ? *narrow : circuit);
  if (best.widest_cut() > kMaxBonds) return too_wide(best.widest_cut(), false);
  return cost_of(task, best);
}

std::unique_ptr<Program> compile_chain(const CircuitTask& task) {
  const std::optional<Circuit> narrow = narrowed(task.circuit);
  const Circuit& circuit = narrow ? *narrow : task.circuit;
  return std::make_unique<ChainProgram>(task, circuit, best_arrangement(task, circuit));
}

}  // namespace qnag
