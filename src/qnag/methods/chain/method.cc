#include "qnag/methods/chain/method.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/base/text.h"
#include "qnag/circuit/decompose.h"
#include "qnag/circuit/transform.h"
#include "qnag/methods/chain/evaluator.h"
#include "qnag/methods/chain/sampling.h"
#include "qnag/methods/state_vector/method.h"

namespace qnag {
namespace {

constexpr int kMostBonds = 10;  // at a cut

// Nothing if its gates are narrow already.
std::optional<Circuit> narrowed(const Circuit& circuit) {
  if (std::ranges::all_of(circuit.operations, [](const Operation& gate) { return gate.width() <= 2; }))
    return std::nullopt;
  return as_narrow_gates(circuit);
}

chain::Channels channels_of(const CircuitTask& task, const chain::Line& line) {
  const Expectations* const wanted = task.expectations();
  return {wanted == nullptr ? std::span<const Observable>() : wanted->readouts, line.place_of,
          task.readout_error};
}

Cost cost_of(const CircuitTask& task, const chain::Network& network, const chain::Line& line) {
  const chain::Channels channels = channels_of(task, line);
  const auto readouts = static_cast<double>(channels.constants.size());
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
        static_cast<double>(channels.counts[i]) + (readouts > 1 ? 1 + readouts / 2 : readouts);
    cost.cycles += environments * (1000 + entries * (30 + 2.5 * (left + right)) + 20 * left * right) +
                   factors * (400 + 20 * settings);
    cost.bytes += 16 * (static_cast<double>(channels.counts[i]) + 1) * left * left;
    passing_bytes = std::max(passing_bytes, 64 * (environments + readouts) * std::max(left, right) * right +
                                                32 * factors * settings);
    if (task.expectations() != nullptr) continue;
    cost.cycles +=
        std::min(static_cast<double>(task.shots()), std::exp2(i)) * (600 + 8 * entries + 2 * right * right);
    cost.bytes += 32 * settings;
  }
  cost.bytes += passing_bytes;
  return cost;
}

class ChainProgram : public Program {
 public:
  ChainProgram(const CircuitTask& task, const Circuit& circuit, chain::Network network)
      : task_(task),
        line_(chain::find_line(network)),
        compiled_{chain::sites_of(network, line_), channels_of(task, line_),
                  AngleMap(circuit, network.angles,
                           task.expectations() == nullptr ? 0 : task.expectations()->usage.row_inputs)} {
    compiled_.channels.connect();
  }

  [[nodiscard]] std::unique_ptr<BlockEvaluator> evaluator() const override {
    return std::make_unique<chain::Evaluator>(compiled_);
  }

  [[nodiscard]] std::unique_ptr<Device> device(const Circuit& separated,
                                               const std::vector<Pauli>& bases) const override {
    return pure_device(separated, bases, task_.precision);
  }

  void count(const Pauli& basis, Random& random, const TallyAfter& tally_after) const override {
    const Tally tally = tally_after(std::string(task_.circuit.bits(), '0'));
    count_wide(random, [&](const std::function<bool(int)>& is_one, double count) {
      Mask outcome = 0;
      for_each_bit(basis.z, [&](int qubit) { outcome |= is_one(qubit) ? bit(qubit) : 0; });
      tally(outcome, count);
    });
  }

  void count_wide(Random& random, const TallyOnes& tally) const override {
    Vector angles;
    compiled_.angles.find_bases({}, angles);
    chain::sample(compiled_.sites, angles, task_.shots(), random,
                  [&](const std::vector<std::uint8_t>& values, double count) {
                    tally([&](int qubit) { return values[line_.place_of[qubit]] != 0; }, count);
                  });
  }

  [[nodiscard]] std::string explain() const override {
    return fmt::format("Plan for a line in {} order; a cut has up to {} and {}\n",
                       std::ranges::is_sorted(line_.qubits) ? "the qubits' own" : "a new",
                       counted(std::ranges::max(line_.cuts), "bond"),
                       counted(std::ranges::max(compiled_.channels.counts), "channel"));
  }

 private:
  const CircuitTask& task_;
  chain::Line line_;
  chain::Compiled compiled_;
};

}  // namespace

Assessment assess_chain(const CircuitTask& task) {
  const Circuit& circuit = task.circuit;
  if (const std::optional<Refusal> refusal = why_not_pure(circuit)) return *refusal;
  if (has_transforms(circuit)) return Refusal{"takes only gates"};
  if (task.expectations() == nullptr && task.shots() == 0) return Refusal{"lists no probabilities"};
  const auto too_wide = [](std::string_view bonds) {
    return Refusal{fmt::format("takes at most {} two-qubit gates across a cut, but its best line has {}",
                               kMostBonds, bonds)};
  };
  // These two spare most circuits the search. A spelled RZZ is two gates and one bond.
  const auto joining =
      std::ranges::count_if(circuit.operations, [](const Operation& gate) { return gate.width() > 1; });
  if (const auto least = joining / (std::ptrdiff_t{2} * circuit.qubits); least > kMostBonds)
    return too_wide(fmt::format("at least {}", least));
  if (std::ranges::any_of(circuit.operations, [](const Operation& gate) { return gate.width() > 3; }))
    return Refusal{"takes gates of at most 3 qubits"};
  const std::optional<Circuit> narrow = narrowed(circuit);
  const chain::Network network = chain::network_of(narrow ? *narrow : circuit);
  const chain::Line line = chain::find_line(network);
  if (const int widest = std::ranges::max(line.cuts); widest > kMostBonds)
    return too_wide(std::to_string(widest));
  return cost_of(task, network, line);
}

std::unique_ptr<Program> compile_chain(const CircuitTask& task) {
  const std::optional<Circuit> narrow = narrowed(task.circuit);
  const Circuit& circuit = narrow ? *narrow : task.circuit;
  return std::make_unique<ChainProgram>(task, circuit, chain::network_of(circuit));
}

}  // namespace qnag
