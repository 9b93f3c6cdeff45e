#include "qnag/methods/subspace/method.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_set>

#include "qnag/base/text.h"
#include "qnag/lowering/lowered.h"
#include "qnag/methods/state_vector/method.h"
#include "qnag/methods/subspace/evaluator.h"
#include "qnag/numerics/lowest_eigenvalue.h"

namespace qnag {
namespace {

using subspace::ConservedSet;
using subspace::ConservingCircuit;
using subspace::Division;
using subspace::Move;

std::variant<ConservingCircuit, Refusal> analyse(const Circuit& circuit) {
  constexpr int kMaxSubspaceQubits = 10'000;  // the frame takes the square of this in bits
  if (const std::optional<Refusal> refusal = why_not_pure(circuit)) return *refusal;
  if (has_transforms(circuit)) return Refusal{"takes only gates"};
  if (circuit.qubits > kMaxSubspaceQubits)
    return Refusal{fmt::format("takes at most {} qubits", kMaxSubspaceQubits)};
  std::optional<ConservingCircuit> found = subspace::find_moves(circuit);
  if (!found) return Refusal{"finds no count of ones that the circuit conserves"};
  return std::move(*found);
}

// Costs, from the counts alone.
class Estimate {
 public:
  explicit Estimate(const ConservingCircuit& circuit, int qubits)
      : circuit_(circuit),
        division_(circuit.sets),
        set_of_(qubits, nullptr),
        planes_(subspace::needs_complex(circuit.moves) ? 2 : 1) {
    for (const auto* sets : {&division_.row_sets, &division_.column_sets}) {
      for (const ConservedSet& set : *sets) {
        for (const int qubit : set.qubits) set_of_[qubit] = &set;
      }
    }
    for (const ConservedSet& set : division_.row_sets) {
      for (const int qubit : set.qubits) row_qubits_.flip(qubit);
    }
    bytes =
        6 * sizeof(double) * planes_ * size() + (120 + qubits / 4.0) * (division_.rows + division_.columns);
    setup_cycles = 2000 * (division_.rows + division_.columns);
  }

  [[nodiscard]] double size() const { return division_.rows * division_.columns; }

  void add_moves() {
    std::set<subspace::Pattern> listed;
    for (const Move& move : circuit_.moves) {
      const double lines = division_.rows + division_.columns;
      const bool is_new = listed.insert(move.pattern.within(row_qubits_)).second;
      if (move.is_phase()) {
        cycles += 60 + 2 * lines + (division_.columns > 1 ? size() / 2 : 0);
        bytes += is_new ? lines : 0;
        continue;
      }
      const double rows = division_.rows * share_paired(move.pattern.flip & row_qubits_) / 2;
      cycles += 100 + 2 * rows + (2 + 3 * planes_) * size() * share_paired(move.pattern.flip) / 2;
      bytes += is_new || division_.rows <= 16 * division_.columns ? 24 * rows : 0;
    }
  }

  // Only flips matter, and the frame only renames them.
  void add_readout(const Observable& observable) {
    std::unordered_set<WideMask, WideMask::Hash> flips;
    for (const PauliTerm& term : observable.terms) {
      WideMask flip;
      for (const auto& [qubit, letter] : term.pauli.factors) {
        if (letter != 'Z') flip.flip(circuit_.stored_as[qubit]);
      }
      flips.insert(std::move(flip));
    }
    for (const WideMask& flip : flips) {
      const double share = share_paired(flip);
      cycles += planes_ * share * size() * (division_.columns > 1 ? 0.5 : 3);
      const double entries = share == 0 ? 0 : division_.rows * share_paired(flip & row_qubits_);
      bytes += (division_.columns > 1 ? 16 : 64) * entries;
      setup_cycles += (division_.columns > 1 ? 30 : 400) * entries;
    }
    bytes += sizeof(double) * size();
    setup_cycles += 1500 * static_cast<double>(observable.terms.size());
  }

  double cycles = 0;  // of a value and its gradient
  double setup_cycles = 0;
  double bytes = 0;

 private:
  // Of all strings, those that are still in the subspace after the flip.
  [[nodiscard]] double share_paired(const WideMask& flip) const {
    std::vector<const ConservedSet*> sets;
    for_each_bit(flip, [&](int qubit) { sets.push_back(set_of_[qubit]); });
    double share = 1;
    while (!sets.empty()) {
      const ConservedSet* const set = sets.back();
      const auto flipped = static_cast<int>(std::erase(sets, set));
      if (set == nullptr || flipped % 2 == 1) return 0;
      const auto size = static_cast<int>(set->qubits.size());
      for (int i = 0; i < flipped / 2; ++i) {  // the chance of as many ones as zeros
        share *= std::max(0, set->ones - i) * std::max(0, size - set->ones - i) * (2.0 * i + 1) *
                 (2 * i + 2) / ((size - 2.0 * i) * (size - 2 * i - 1) * (i + 1) * (i + 1));
      }
    }
    return share;
  }

  const ConservingCircuit& circuit_;
  Division division_;
  std::vector<const ConservedSet*> set_of_;
  WideMask row_qubits_;
  double planes_;
};

class SubspaceProgram : public Program {
 public:
  SubspaceProgram(const CircuitTask& task, const Expectations& wanted)
      : task_(task),
        compiled_(task.circuit, std::get<ConservingCircuit>(analyse(task.circuit)), wanted.readouts,
                  wanted.outputs, wanted.usage.row_inputs, task.readout_errors) {}

  [[nodiscard]] std::unique_ptr<BlockEvaluator> evaluator() const override {
    return std::make_unique<subspace::Evaluator>(compiled_);
  }

  // A shifted Pauli rotation leaves the subspace, and so does a turn into a measurement basis.
  [[nodiscard]] std::unique_ptr<Meter> meter(const SharedExperiment& experiment) const override {
    return pure_meter(*experiment);
  }

  void count(const Pauli& basis, Random& random, const TallyAfter& tally_after) const override {
    std::vector<int> measured(task_.circuit.qubits, Output::kIdle);
    for_each_bit(basis.z, [&](int qubit) { measured[qubit] = qubit; });
    const subspace::Placement placement(compiled_.space, measured);
    const Tally tally = tally_after(std::string(task_.circuit.bits(), '0'));
    draw(random, [&, columns = compiled_.plan.columns](Mask element, double count) {
      tally(placement.of_rows[element / columns] ^ placement.of_columns[element % columns], count);
    });
  }

  void count_wide(Random& random, const TallyOnes& tally) const override {
    const std::string earlier_bits(task_.circuit.bits(), '0');
    draw(random, [&](Mask element, double count) {
      tally(earlier_bits, [&](int qubit) { return compiled_.space.is_one(element, qubit); }, count);
    });
  }

  [[nodiscard]] std::string explain() const override {
    const subspace::Plan& plan = compiled_.plan;
    std::vector<std::string> counts;
    for (const ConservedSet& set : compiled_.space.circuit.sets)
      counts.push_back(fmt::format("{} of {}", set.ones, set.qubits.size()));
    std::size_t products = 0;
    for (const subspace::Operator& readout : compiled_.readouts) products += readout.products();
    const std::vector<Move>& moves = compiled_.space.circuit.moves;
    const auto phases = static_cast<std::size_t>(std::ranges::count_if(moves, &Move::is_phase));
    return fmt::format(
        "Plan for {} on {}\n"
        "  ones     {}\n"
        "  state    {} x {} {} amplitudes\n"
        "  moves    {} and {}, in {}\n"
        "  readout  a diagonal and {}\n",
        counted(task_.circuit.operations.size(), "gate"), counted(task_.circuit.qubits, "qubit"),
        fmt::join(counts, ", "), plan.rows, plan.columns, plan.is_complex ? "complex" : "real",
        counted(moves.size() - phases, "excitation"), counted(phases, "phase"),
        fmt::format("{} pass{}", plan.passes.size(), plan.passes.size() == 1 ? "" : "es"),
        counted(products, "product"));
  }

 private:
  void draw(Random& random, const Tally& tally_element) const {
    subspace::Evaluator evaluator(compiled_);
    evaluator.evaluate(1);
    draw_counts(evaluator.probabilities(), task_.shots(), random, tally_element);
  }

  const CircuitTask& task_;
  subspace::Compiled compiled_;
};

}  // namespace

Assessment assess_subspace(const CircuitTask& task) {
  constexpr double kMaxElements = 2e9;
  const Expectations* const wanted = task.expectations();
  if (wanted != nullptr && needs_phase(wanted->outputs)) return Refusal{"does not keep the global phase"};
  if (const std::optional<Refusal> refusal = why_not_pure(task)) return *refusal;
  const auto analysis = analyse(task.circuit);
  if (const auto* const refusal = std::get_if<Refusal>(&analysis)) return *refusal;
  const auto& circuit = std::get<ConservingCircuit>(analysis);
  Estimate estimate(circuit, task.circuit.qubits);
  if (!(estimate.size() <= kMaxElements))
    return Refusal{
        fmt::format("would have {:.3g} amplitudes, but holds at most {:.0g}", estimate.size(), kMaxElements)};
  estimate.add_moves();
  for (std::size_t i = 0; wanted != nullptr && i < wanted->readouts.size(); ++i)
    estimate.add_readout(wanted->readouts[i]);
  // Counts take one run, and a circuit that moves nothing is left to the state vector while that is quick.
  const double once = wanted == nullptr ? estimate.setup_cycles : estimate.setup_cycles / 1000;
  return Cost{.cycles = estimate.cycles + once + (circuit.sets.empty() ? 1e8 : 0),
              .bytes = estimate.bytes,
              .fills_threads = estimate.size() > 1e6};
}

std::unique_ptr<Program> compile_subspace(const CircuitTask& task) {
  return std::make_unique<SubspaceProgram>(
      task, task.expectations() == nullptr ? Expectations() : *task.expectations());
}

bool afford_eigenvalue(const ConservingCircuit& counts, const Observable& observable, double& cycles) {
  constexpr double kMinSteps = 8;
  Estimate estimate(counts, static_cast<int>(counts.stored_as.size()));
  estimate.add_readout(observable);
  if (estimate.setup_cycles + kMinSteps * estimate.cycles > cycles ||
      !fits_in_memory(estimate.bytes + 500 * estimate.size()))
    return false;
  cycles -= estimate.setup_cycles;
  return true;
}

bool conserves_in_halves(const Circuit& circuit, std::array<int, 2> ones) {
  const auto analysis = analyse(circuit);
  const auto* const found = std::get_if<ConservingCircuit>(&analysis);
  if (found == nullptr) return false;
  std::vector<int> half_of(circuit.qubits);  // of each stored qubit
  for (int qubit = 0; qubit < circuit.qubits; ++qubit) {
    const int half = half_of[found->stored_as[qubit]] = 2 * qubit / circuit.qubits;
    ones[half] -= found->occupied.has(found->stored_as[qubit]) ? 1 : 0;
  }
  const auto keeps_halves = [&](const Move& move) {
    int change = 0;
    for_each_bit(move.pattern.flip, [&](int qubit) {
      change += half_of[qubit] * (move.pattern.value.has(qubit) != found->occupied.has(qubit) ? -1 : 1);
    });
    return change == 0;
  };
  return ones == std::array{0, 0} && std::ranges::all_of(found->moves, keeps_halves);
}

Reach reach_of(const Circuit& circuit, const Observable& observable, double cycles) {
  auto analysis = analyse(circuit);
  auto* const found = std::get_if<ConservingCircuit>(&analysis);
  if (found == nullptr || found->sets.empty()) return {};
  if (!afford_eigenvalue(*found, observable, cycles)) return {true};

  const subspace::Space space(std::move(*found));
  const std::vector<subspace::FramedTerm> terms = subspace::framed_terms(observable, space.circuit.frame);
  const bool is_complex =
      std::ranges::any_of(terms, [](const auto& term) { return term.pauli.y_count() % 2 == 1; });
  const subspace::Operator matrix(terms, space.rows, space.columns, is_complex);
  Vector diagonal(space.size() * (is_complex ? 2 : 1));
  for (std::size_t i = 0; i < diagonal.size() && !matrix.diagonal().empty(); ++i)
    diagonal[i] = matrix.diagonal()[is_complex ? i / 2 : i];
  const double step_cycles = matrix.cycles() + 30 * static_cast<double>(diagonal.size());
  return {true, davidson_eigenvalue(
                    [&](std::span<const double> in, std::span<double> out) { matrix.apply(in, out); },
                    diagonal, static_cast<int>(std::min(1e4, cycles / step_cycles)))};
}

}  // namespace qnag
