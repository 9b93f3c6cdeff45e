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

constexpr Rate kEnvironment{"chain: an environment at a site", 840};
constexpr Rate kEntry{"chain: an entry of a site", 0.31};
constexpr Rate kProduct{"chain: an entry times a bond", 5.4};
constexpr Rate kPairOfBonds{"chain: a pair of bonds", 41};
constexpr Rate kFactor{"chain: a factor", 410};
constexpr Rate kSetting{"chain: a factor at one setting of its bonds", 2.6};
constexpr Rate kBranch{"chain: a branch of shots at a site", 75};
constexpr Rate kShot{"chain: a shot at a site", 21};
constexpr Rate kBranchEntry{"chain: a branch times an entry", 2.5};
constexpr Rate kCompile{"chain: compiling", 47000, Paid::once};
constexpr Rate kCompiledGate{"chain: compiling a gate", 1000, Paid::once};
constexpr Rate kCompiledLetter{"chain: compiling a letter of a term", 590, Paid::once};
constexpr Rate kCompiledSetting{"chain: compiling a setting", 2.5, Paid::once};

// What the cost of a site depends on. The first three count bonds.
struct SiteSize {
  int left = 0;
  int right = 0;
  int ending = 0;
  double factors = 1;
  double environments = 1;

  [[nodiscard]] double entries() const { return std::ldexp(1, right + ending); }
  [[nodiscard]] double settings() const { return std::ldexp(1, right + 2 * ending - left); }
};

void add_site(const CircuitTask& task, std::size_t place, const SiteSize& site, Cost& cost) {
  const double left = std::ldexp(1, site.left);
  const double right = std::ldexp(1, site.right);
  const double share = share_of_gradient(task);
  cost.add(kEnvironment, share * site.environments);
  cost.add(kEntry, share * site.environments * site.entries());
  cost.add(kProduct, share * site.environments * site.entries() * (left + right));
  cost.add(kPairOfBonds, share * site.environments * left * right);
  cost.add(kFactor, share * site.factors);
  cost.add(kSetting, share * site.factors * site.settings());
  cost.add(kCompiledSetting, site.settings());
  const Samples* const samples = task.samples();
  if (samples == nullptr) return;
  const auto shots = static_cast<double>(samples->shots);
  const double outcomes =
      std::ldexp(samples->bases.size(), static_cast<int>(std::min<std::size_t>(place, 100)));
  cost.add(kBranch, std::min(shots, outcomes));
  cost.add(kShot, std::min(shots, 16 * outcomes));
  cost.add(kBranchEntry, std::min(shots, outcomes) * (site.entries() + right * right));
}

Cost cost_of_compiling(const CircuitTask& task) {
  Cost cost;
  cost.add(kCompile);
  cost.add(kCompiledGate, static_cast<double>(task.circuit.operations.size()));
  cost.add(kCompiledLetter, task.letters());
  return cost;
}

Cost cost_of(const CircuitTask& task, const Arrangement& arrangement) {
  const auto& [network, line, mpo] = arrangement;
  const auto readouts = static_cast<double>(mpo.constants.size());
  std::vector<int> ending(line.qubits.size());
  for (const auto& [one, other] : network.bonds) ++ending[std::max(line.place_of[one], line.place_of[other])];
  Cost cost = cost_of_compiling(task);
  double passing_bytes = 0;
  for (std::size_t i = 0; i < line.qubits.size(); ++i) {
    const auto channels = static_cast<double>(mpo.counts[i]);
    const SiteSize site{line.cuts[i], line.cuts[i + 1], ending[i],
                        1 + static_cast<double>(network.factors[line.qubits[i]].size()),
                        channels + (readouts > 1 ? 1 + readouts / 2 : readouts)};
    add_site(task, i, site, cost);
    cost.bytes += std::ldexp(16 * (channels + 1), 2 * site.left) +
                  (task.samples() != nullptr ? 32 * site.settings() : 0);
    passing_bytes = std::max(passing_bytes, std::ldexp(64 * (site.environments + readouts),
                                                       std::max(site.left, site.right) + site.right) +
                                                32 * site.factors * site.settings());
  }
  cost.bytes += passing_bytes;
  return cost;
}

// As if every bond joined neighbours, and they were spread evenly.
Cost least_cost(const CircuitTask& task, int bonds_a_cut) {
  const Circuit& circuit = task.circuit;
  const SiteSize site{bonds_a_cut, bonds_a_cut, bonds_a_cut,
                      static_cast<double>(circuit.operations.size()) / circuit.qubits,
                      task.values() != nullptr ? 2.0 : 1.0};
  Cost cost = cost_of_compiling(task);
  for (int place = 0; place < circuit.qubits; ++place) add_site(task, place, site, cost);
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

Offer assess_chain(const CircuitTask& task, const Chooser& chooser) {
  const Circuit& circuit = task.circuit;
  if (const auto reason = why_not_pure(circuit)) return refuse(*reason);
  if (has_transforms(circuit)) return refuse("takes only gates");
  if (task.wants_tangents() || (task.values() != nullptr && !task.values()->outputs.empty()))
    return refuse("holds no whole state, so it gives no amplitudes and only a few qubits' probabilities");
  if (task.wants_counts() && task.samples()->shots == 0) return refuse("lists no probabilities");
  const auto too_wide = [](std::ptrdiff_t bonds, bool is_bound) {
    return refuse(fmt::format(
        "takes at most {} two-qubit gates across a cut, but the line that it found has {}{}, so {} "
        "{:.2g}% of those would fit",
        kMaxBonds, is_bound ? "at least " : "", bonds, is_bound ? "at most" : "about",
        100.0 * kMaxBonds / static_cast<double>(bonds)));
  };
  // Quick tests spare most circuits the search for a line. They allow for cx, rz, cx being only one bond.
  const auto joining =
      std::ranges::count_if(circuit.operations, [](const Operation& gate) { return gate.width() > 1; });
  const auto least = joining / (std::ptrdiff_t{2} * circuit.qubits);
  if (least > kMaxBonds) return too_wide(least, true);
  if (chooser.cycles_to_beat < HUGE_VAL &&
      job_cycles(task, least_cost(task, static_cast<int>(least))) > chooser.cycles_to_beat)
    return refuse_as_slower();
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
