// A molecule's job: its active space, a penalty that keeps its spin, and the exact state that it is judged
// by.

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <memory>

#include "qnag/base/text.h"
#include "qnag/commands/energy_runs.h"
#include "qnag/commands/inputs.h"
#include "qnag/commands/minimize.h"
#include "qnag/methods/subspace/counts.h"
#include "qnag/problems/molecule/fcidump.h"
#include "qnag/problems/molecule/full_ci.h"
#include "qnag/problems/molecule/warm_start.h"
#include "qnag/simulate/simulation.h"
#include "qnag/stored/migrations.h"

namespace qnag {
namespace {

constexpr double kUsualSpinPenalty = 0.1;     // hartree
constexpr double kChemicalAccuracy = 1.6e-3;  // hartree

std::vector<int> frozen_orbitals(const Molecule& molecule, const MinimizeRequest& request) {
  if (request.active.empty()) return molecule.lowest_orbitals(request.frozen.value_or(0));
  if (request.frozen) reject("--active settles which orbitals are frozen, so --frozen does not apply");
  const auto is_count = [](double number) { return number == std::floor(number) && std::abs(number) < 1e6; };
  if (request.active.size() != 2 || !std::ranges::all_of(request.active, is_count))
    reject("--active is two whole numbers, the electrons and the orbitals, as in --active 6,6");
  return molecule.outside_active_space(static_cast<int>(request.active[0]),
                                       static_cast<int>(request.active[1]));
}

Occupations asked_start(const Molecule& molecule, const Vector& occupations) {
  if (!std::ranges::is_permutation(occupations, molecule.start())) {
    reject(
        "--occupations has the electrons of each orbital that is not frozen, so here it is {} in any order",
        fmt::join(molecule.start(), ","));
  }
  return {occupations.begin(), occupations.end()};
}

bool has_start_of_format_2(const MinimizeRequest& request) {
  return request.sorts_orbitals || is_result_of_format_2(request.run.init);
}

Molecule active_part(const Molecule& given, const MinimizeRequest& request) {
  const bool sorts = request.sorts_orbitals;
  const Molecule whole = has_start_of_format_2(request) ? with_start_of_format_2(given, sorts) : given;
  const std::vector<int> frozen = frozen_orbitals(whole, request);
  const Molecule active = frozen.empty() ? whole : whole.freeze(frozen);
  if (sorts && !frozen.empty()) return with_start_of_format_2(active, true);
  return request.occupations.empty() ? active
                                     : active.starting_from(asked_start(active, request.occupations));
}

std::string name_of_spin(int spin) {
  constexpr std::array kNames = {"singlet", "doublet", "triplet", "quartet",
                                 "quintet", "sextet",  "septet",  "octet"};
  return spin < std::ssize(kNames) ? kNames[spin] : fmt::format("state of multiplicity {}", spin + 1);
}

bool has_settled(const RunState& run) {
  return run.stop_reason == stop::kConverged || run.stop_reason == stop::kStalled;
}

// The means of S₋S₊ and of S² at any point of a circuit.
class SpinReader {
 public:
  struct Reading {
    double excess = 0;
    double squared = 0;
  };

  /// With `keeps_counts`, Sz is the molecule's own, so S² follows from S₋S₊ and is not read.
  SpinReader(const Molecule& molecule, const EnergyProblem& problem, bool keeps_counts)
      : own_(molecule.spin() * (molecule.spin() + 2) / 4.0),
        reads_both_(!keeps_counts || problem.simulator.noise.any()) {
    std::vector<Observable> readouts = {molecule.spin_excess()};
    if (reads_both_) readouts.push_back(molecule.spin_squared());
    const bool fits = problem.circuit.qubits == 2 * molecule.orbitals();
    if (!fits || !problem.has_exact_value()) return;
    if (reads_both_ && !Simulation::is_possible(problem.circuit, readouts, problem.simulator)) return;
    SimulatorOptions exact = problem.simulator;
    exact.shots = 0;
    simulation_.emplace(problem.circuit, readouts, exact, Usage{.with_gradient = false});
    if (simulation_->has_exact_value()) evaluator_ = simulation_->evaluator();
  }

  [[nodiscard]] bool can_read() const { return evaluator_ != nullptr; }

  Reading at(const Vector& point) {
    const double excess = evaluate_point(*evaluator_, point, {});
    return {excess, std::max(0.0, reads_both_ ? evaluator_->readouts()[kBlockRows] : own_ + excess)};
  }

 private:
  double own_;
  bool reads_both_;
  std::optional<Simulation> simulation_;
  std::unique_ptr<BlockEvaluator> evaluator_;
};

// Its outcome may keep it alive, to find the exact state later.
class MoleculeJob : public std::enable_shared_from_this<MoleculeJob> {
 public:
  MoleculeJob(const MinimizeRequest& request, const Molecule& molecule, Session& session)
      : request_(request),
        session_(session),
        molecule_(active_part(molecule, request)),
        is_uccsd_(request.circuit.empty() && (request.ansatz.empty() || request.ansatz == "uccsd")),
        hamiltonian_(molecule_.hamiltonian()) {}

  Outcome run() {
    Circuit circuit = make_circuit();
    keeps_counts_ = is_uccsd_ || (circuit.qubits == 2 * molecule_.orbitals() &&
                                  conserves_in_halves(circuit, {molecule_.up(), molecule_.down()}));
    penalty_ =
        request_.spin_penalty.value_or(keeps_counts_ && !request_.sorts_orbitals ? kUsualSpinPenalty : 0);
    if (!(penalty_ >= 0 && penalty_ <= 1e6))
      reject("--spin-penalty is {}, but must be from 0 to 1e6", penalty_);
    EnergyProblem problem = penalized(std::move(circuit));
    SpinReader spin(molecule_, problem, keeps_counts_);
    if (penalty_ > 0 && !spin.can_read()) {
      if (request_.spin_penalty)
        reject("--spin-penalty needs a circuit on the molecule's qubits whose values are exact");
      penalty_ = 0;
      problem = penalized(std::move(problem.circuit));
    }

    std::vector<Vector> starts = energy_starts(session_.options(), problem, is_uccsd_);
    if (request_.fits_signs && is_uccsd_ && problem.has_exact_value())
      starts[0] = fit_orbital_signs(molecule_, problem, starts[0]);
    open_energy_session(session_, stem_of(request_.observable), problem, hamiltonian_, starts[0]);
    std::vector<Candidate> candidates = train(problem, starts, spin);

    if (request_.fits_signs && !session_.interrupted()) try_cold_start(problem, candidates);
    for (Candidate& candidate : candidates) {
      candidate.result.hf_energy = molecule_.start_energy();
      candidate.result.is_hartree_fock = molecule_.is_hartree_fock();
      if (spin.can_read() && candidate.best().stop_reason != stop::kDiverged) remove_penalty(candidate, spin);
    }
    const auto job = shared_from_this();
    return conclude_energy(
        session_, std::move(candidates),
        {stem_of(request_.observable), std::move(problem),
         NamedEnergy{molecule_.start_energy(), name_of_start()},
         std::bind_front(&MoleculeJob::lowest_energies, job), std::bind_front(&MoleculeJob::remarks, job)});
  }

 private:
  [[nodiscard]] const char* name_of_start() const {
    return molecule_.is_hartree_fock() ? "Hartree-Fock" : "the starting determinant";
  }

  [[nodiscard]] Circuit make_circuit() const {
    if (!is_uccsd_) return circuit_to_minimize(request_, 2 * molecule_.orbitals(), session_.context());
    Circuit circuit = molecule_.uccsd(true, request_.layers.value_or(1));
    if (!circuit.inputs.empty()) return circuit;
    reject("{} has no excitation to train, so its energy is that of {}, {:.12g}", request_.observable.path,
           name_of_start(), molecule_.start_energy());
  }

  [[nodiscard]] EnergyProblem penalized(Circuit circuit) const {
    Observable objective = hamiltonian_;
    if (penalty_ > 0) {
      for (PauliTerm& term : molecule_.spin_excess().terms)
        objective.terms.push_back({penalty_ * term.weight, std::move(term.pauli)});
    }
    return {std::move(circuit), std::move(objective), request_.run.simulator.over()};
  }

  // A state of another spin may lie lower by more than the penalty makes up for. The job then begins again
  // with a larger one.
  std::vector<Candidate> train(EnergyProblem& problem, const std::vector<Vector>& starts, SpinReader& spin) {
    constexpr double kLargestPenalty = 100;
    constexpr double kMaxExcess = 0.1;
    const bool may_raise = !request_.spin_penalty && penalty_ > 0 && !problem.simulator.noise.any();
    while (true) {
      std::vector<Candidate> candidates = run_energy_comparison(session_, problem, starts);
      const RunState& best = winner_of(candidates).best();
      if (!may_raise || !has_settled(best) || session_.interrupted() || penalty_ > kLargestPenalty ||
          spin.at(best.point).excess < kMaxExcess)
        return candidates;
      penalty_ *= 4;
      problem = penalized(std::move(problem.circuit));
    }
  }

  void remove_penalty(Candidate& candidate, SpinReader& spin) const {
    RunResult& result = candidate.result;
    const auto [excess, squared] = spin.at(candidate.best().point);
    result.spin_squared = squared;
    result.spin_penalty = penalty_;
    result.value -= penalty_ * excess;
    if (result.shots) result.shots->exact_value -= penalty_ * excess;
    if (!result.starts) return;
    Vector values = result.starts->values;
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (std::isfinite(values[k])) values[k] -= penalty_ * spin.at(candidate.starts[k].point).excess;
    }
    result.starts = spread_of(std::move(values), result.starts->diverged);
  }

  const FullCi& exact_state(double cycles_of_job) {
    constexpr double kMinCycles = 1.5e9;  // a stretched bond needs hundreds of matrix-vector products
    if (!exact_)
      exact_ = keeps_counts_
                   ? full_ci(molecule_, hamiltonian_, is_uccsd_, std::max(cycles_of_job / 5, kMinCycles))
                   : FullCi();
    return *exact_;
  }

  LowestEnergies lowest_energies(const EnergyProblem& problem, double cycles_of_job) {
    if (!keeps_counts_) return find_lowest_energies(problem, hamiltonian_, cycles_of_job / 5, false);
    const FullCi& exact = exact_state(cycles_of_job);
    if (!exact.energy) return {};
    return {
        NamedEnergy{*exact.energy,
                    fmt::format("the exact (FCI) energy of the lowest {}{}", name_of_spin(molecule_.spin()),
                                exact.is_of_one_symmetry ? " of its spatial symmetry" : "")}};
  }

  static bool is_far(double energy, const FullCi& exact) {
    return exact.energy && energy - *exact.energy > kChemicalAccuracy;
  }

  // Another geometry's angles may lead to a worse minimum than zeros do.
  void try_cold_start(const EnergyProblem& problem, std::vector<Candidate>& candidates) {
    const RunState& warm = winner_of(candidates).best();
    if (!has_settled(warm) || norm(warm.start) == 0 ||
        !is_far(warm.value, exact_state(cycles_spent(problem, candidates))))
      return;
    std::vector<Candidate> cold = run_energy_comparison(session_, problem, {Vector(warm.point.size())});
    if (winner_of(cold).best().value < warm.value - 1e-7 || session_.interrupted())
      candidates = std::move(cold);
  }

  [[nodiscard]] std::string remarks(const Candidate& candidate, bool with_exact) const {
    const FullCi exact = with_exact ? exact_.value_or(FullCi()) : FullCi();
    const RunResult& result = candidate.result;
    const double own = molecule_.spin() * (molecule_.spin() + 2) / 4.0;
    const bool is_ideal = !request_.run.simulator.noise && !result.shots;
    const bool is_below = is_ideal && exact.energy && result.best_known_value() < *exact.energy - 1e-7;
    std::string text;
    if (result.spin_squared && (std::abs(*result.spin_squared - own) > 1e-2 || is_below)) {
      text += fmt::format(" Other spins are mixed in: S² is {:.{}g}, where a {} has {}.",
                          *result.spin_squared, own == 0 ? 2 : 7, name_of_spin(molecule_.spin()), own);
    }
    if (exact.lower) {
      const std::optional<int> spin = exact.lower->spin;
      text +=
          fmt::format(" A {} lies lower, at {:.9g}.",
                      !spin ? "state of another spin or symmetry"
                            : name_of_spin(*spin) + (spin == molecule_.spin() ? " of another symmetry" : ""),
                      exact.lower->energy);
    }
    return text + (is_far(result.value, exact) && is_uccsd_ && is_ideal ? advice(candidate, exact) : "");
  }

  [[nodiscard]] std::string advice(const Candidate& candidate, const FullCi& exact) const {
    if (candidate.best().stop_reason == stop::kStepLimit) return " To come closer, try more --steps.";
    if (exact.better_start) {
      return fmt::format(" The exact state has little of this start, so try --occupations {} --layers {}.",
                         fmt::join(*exact.better_start, ","), std::max(2, request_.layers.value_or(1)));
    }
    return fmt::format(" To come closer, try --layers {}, which repeats UCCSD{}.",
                       request_.layers.value_or(1) + 1,
                       molecule_.is_hartree_fock() ? "" : ", or give the orbitals of an SCF for this state");
  }

  const MinimizeRequest& request_;
  Session& session_;
  Molecule molecule_;
  bool is_uccsd_;
  Observable hamiltonian_;
  bool keeps_counts_ = false;
  double penalty_ = 0;
  std::optional<FullCi> exact_;
};

}  // namespace

Outcome minimize_molecule(const MinimizeRequest& request, const Molecule& molecule, Session& session) {
  return std::make_shared<MoleculeJob>(request, molecule, session)->run();
}

Outcome minimize_molecule(const MinimizeRequest& request, const std::string& fcidump, Session& session) {
  Fcidump file = parse_fcidump(fcidump, request.observable.path);
  const Molecule molecule =  // format 2 ignored the symmetry that the file asks for
      has_start_of_format_2(request) ? Molecule(file.integrals, file.in_file_order) : file.molecule();
  for (const std::string& warning : file.warnings) session.context().warn(warning);
  return minimize_molecule(request, molecule, session);
}

}  // namespace qnag
