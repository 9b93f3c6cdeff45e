#include "qnag/runs/options.h"

#include <algorithm>

#include "qnag/base/text.h"
#include "qnag/optimize/rule.h"
#include "qnag/simulate/choose_method.h"

namespace qnag {

std::uint64_t Shots::value_or(std::uint64_t usual) const {
  constexpr std::uint64_t kFirstAutoShots = 4;
  if (grow) return std::max(usual, kFirstAutoShots);
  return count > 0 ? count : usual;
}

SimulatorOptions SimulatorFlags::over(SimulatorOptions usual) const {
  usual.noise = noise.value_or(usual.noise);
  usual.precision = precision.value_or(usual.precision);
  if (!method.empty()) usual.method = method;
  if (!device.empty()) usual.device = device;
  usual.shots = shots.value_or(0);
  require_method_on_device(usual.method, usual.device);
  return usual;
}

bool SimulatorFlags::needs_circuit() const {
  return shots.are_given() || noise || !method.empty() || is_on_gpu();
}

void SimulatorFlags::require_none(const std::string& what, const std::string& remedy) const {
  if (needs_circuit() || precision)
    reject("{} runs no circuit, so --shots, --noise, --method, --device and --precision {}", what, remedy);
}

void SimulatorFlags::move_to(const std::string& other_device) {
  const bool was_on_gpu = is_on_gpu();
  device = other_device;
  if (is_on_gpu() != was_on_gpu) method.clear();
}

std::vector<OptimizerSettings> optimizers_of(const RunOptions& options, const OptimizerSettings& defaults) {
  OptimizerSettings shared = defaults;
  shared.momentum = options.momentum.value_or(defaults.momentum);
  shared.steps = options.steps.value_or(defaults.steps);
  shared.tolerance = options.tolerance.value_or(defaults.tolerance);
  shared.seed = options.seed;
  shared.bounds = options.bounds;
  shared.growing_shots = shared.shots > 0 && options.simulator.shots.grow;
  shared.trace = defaults.trace || options.trace || options.readout;
  if (const auto budget = options.shot_budget) {
    if (shared.shots == 0) reject("--shot-budget needs --shots on a circuit");
    if (!(*budget >= 1 && *budget <= 1e18))
      reject("--shot-budget is {}, but must be from 1 to 1e18", *budget);
    shared.shot_budget = static_cast<std::uint64_t>(*budget);
  }

  const std::vector<std::string> names =
      options.optimizer.empty() ? std::vector{defaults.optimizer} : options.optimizer;
  const auto require_user = [&](bool given, const char* flag, bool RuleInfo::* uses) {
    if (!given || std::ranges::any_of(names, [&](const std::string& name) { return find_rule(name).*uses; }))
      return;
    std::vector<std::string> users;
    for (const RuleInfo& rule : rule_table()) {
      if (rule.*uses) users.emplace_back(rule.name);
    }
    reject("{} is not used by {}; with --optimizer, choose one of {}", flag, quote_list(names),
           quote_list(users));
  };
  require_user(!options.lr.empty(), "--lr", &RuleInfo::uses_lr);
  require_user(options.momentum.has_value(), "--momentum", &RuleInfo::uses_momentum);

  std::vector<OptimizerSettings> optimizers;
  for (const std::string& name : names) {
    shared.optimizer = name;
    if (!find_rule(name).uses_lr || options.lr.empty()) {
      optimizers.push_back(shared);
      continue;
    }
    for (const double rate : options.lr) optimizers.emplace_back(shared).lr = rate;
  }
  for (const OptimizerSettings& optimizer : optimizers) check_settings(optimizer);
  return optimizers;
}

}  // namespace qnag
