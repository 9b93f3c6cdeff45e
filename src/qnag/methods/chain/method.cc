#include "qnag/methods/chain/method.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/circuit/decompose.h"
#include "qnag/circuit/transform.h"
#include "qnag/methods/chain/evaluator.h"
#include "qnag/methods/chain/final_cliffords.h"
#include "qnag/methods/chain/sampling.h"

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
              std::span<const Observable> readouts, const ReadoutErrors& errors = {})
      : network(chain::network_of(circuit, operations)),
        line(chain::find_line(network)),
        mpo(readouts, line.place_of, errors) {}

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
  Cost cost{.cycles = 0};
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
    const Samples* const samples = task.samples();
    if (samples == nullptr) continue;
    const double outcomes =
        static_cast<double>(samples->bases.size()) * std::exp2(std::min<std::size_t>(i, 100));
    cost.cycles += std::min(static_cast<double>(samples->shots), outcomes) * (100 + entries + right * right);
    cost.bytes += 32 * settings;
  }
  cost.bytes += passing_bytes;
  return cost;
}

// `circuit` is the task's, in gates on one and two qubits.
Arrangement best_arrangement(const CircuitTask& task, const Circuit& circuit) {
  if (task.values() == nullptr) return {circuit, circuit.operations, {}};
  if (are_too_many_as_misread(task.values()->readouts, task.readout_errors))
    return {circuit, circuit.operations, task.values()->readouts, task.readout_errors};
  std::vector<Observable> readouts;
  for (const Observable& readout : task.values()->readouts)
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

class LineSampler final : public Sampler {
 public:
  LineSampler(const chain::Compiled& compiled, const Samples& wanted)
      : compiled_(compiled), wanted_(wanted), sites_(compiled.sites) {}

  void prepare(std::span<const double> inputs) override {
    Vector angles;
    compiled_.angles.find_bases(inputs, angles);
    sites_.prepare(angles);
  }

  void draw(std::size_t basis, std::uint64_t shots, Random& random, const TallyShots& tally) override {
    const std::vector<int>& qubits = compiled_.line.qubits;
    std::string letters;
    for (const int qubit : qubits) letters += wanted_.bases[basis].letters[qubit];
    sites_.sample(letters, shots, random, [&](const std::string& bits, std::uint64_t count) {
      WideMask outcome;
      for (std::size_t site = qubits.size(); site-- > 0;) {
        if (bits[site] == '1') outcome.flip(qubits[site]);
      }
      tally({}, outcome, static_cast<double>(count));
    });
  }

 private:
  const chain::Compiled& compiled_;
  const Samples& wanted_;
  chain::SiteSampler sites_;
};

// The circuit is the task's, in gates on one and two qubits.
Program compile(const CircuitTask& task, const Circuit& circuit, Arrangement& arrangement, const Cost& cost) {
  const std::size_t row_inputs = task.values() == nullptr ? 0 : task.values()->usage.row_inputs;
  arrangement.mpo.connect();
  const auto compiled = std::make_shared<const chain::Compiled>(
      chain::Compiled{chain::sites_of(arrangement.network, arrangement.line), std::move(arrangement.mpo),
                      AngleMap(circuit, arrangement.network.angles, row_inputs), arrangement.line});
  return {.cost = cost,
          .evaluator = [compiled] { return std::make_unique<chain::Evaluator>(*compiled); },
          .sampler = [&task, compiled] { return std::make_unique<LineSampler>(*compiled, *task.samples()); },
          .explain =
              [compiled] {
                return fmt::format(
                    "Plan for a line in {} order; a cut has up to {} and {}\n",
                    std::ranges::is_sorted(compiled->line.qubits) ? "the qubits' own" : "a new",
                    counted(std::ranges::max(compiled->line.cuts), "bond"),
                    counted(std::ranges::max(compiled->mpo.counts), "channel"));
              }};
}

}  // namespace

Offer assess_chain(const CircuitTask& task, const Chooser& /*chooser*/) {
  const Circuit& circuit = task.circuit;
  if (const auto reason = why_not_pure(circuit)) return refuse(*reason);
  if (has_transforms(circuit)) return refuse("takes only gates");
  if (task.wants_tangents() || (task.values() != nullptr && !task.values()->outputs.empty()))
    return refuse("holds no whole state, so it gives no amplitudes and only a few qubits' probabilities");
  if (task.wants_counts() && task.samples()->shots == 0) return refuse("lists no probabilities");
  const auto too_wide = [](std::ptrdiff_t bonds, bool is_bound) {
    return refuse(
        fmt::format("takes at most {} two-qubit gates across a cut, but its best line has {}{}, so {} "
                    "{:.2g}% of those would fit",
                    kMaxBonds, is_bound ? "at least " : "", bonds, is_bound ? "at most" : "about",
                    100.0 * kMaxBonds / static_cast<double>(bonds)));
  };
  // Two quick tests spare most circuits the search for a line. They allow for cx, rz, cx being only one bond.
  const auto joining =
      std::ranges::count_if(circuit.operations, [](const Operation& gate) { return gate.width() > 1; });
  if (const auto least = joining / (std::ptrdiff_t{2} * circuit.qubits); least > kMaxBonds)
    return too_wide(least, true);
  if (std::ranges::any_of(circuit.operations,
                          [](const Operation& gate) { return gate.width() > kMaxGateQubits; }))
    return refuse(fmt::format("takes gates of at most {} qubits", kMaxGateQubits));
  std::optional<Circuit> narrow = narrowed(circuit);
  Arrangement best = best_arrangement(task, narrow ? *narrow : circuit);
  if (best.widest_cut() > kMaxBonds) return too_wide(best.widest_cut(), false);
  const Cost cost = cost_of(task, best);
  return {cost, [&task, narrow = std::move(narrow), best = std::move(best)](const Cost& assessed) mutable {
            return compile(task, narrow ? *narrow : task.circuit, best, assessed);
          }};
}

}  // namespace qnag
