#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "qnag/base/text.h"
#include "qnag/optimize/rule.h"

namespace qnag {

std::span<const RuleInfo> rule_table() {
  static constexpr auto kRules = std::to_array<RuleInfo>({
      {.name = "auto-nag",
       .searches = true,
       .make_exact = make_auto_nag,
       .make_sampled = make_sampled_auto_nag,
       .make_shifting = make_whole_shifts},
      {.name = "nag",
       .uses_lr = true,
       .uses_momentum = true,
       .make_exact = make_nag,
       .make_sampled = make_nag},
      {.name = "momentum",
       .uses_lr = true,
       .uses_momentum = true,
       .make_exact = make_momentum,
       .make_sampled = make_momentum},
      {.name = "gd", .uses_lr = true, .make_exact = make_gd, .make_sampled = make_gd},
      {.name = "adam",
       .uses_lr = true,
       .uses_momentum = true,
       .make_exact = make_adam,
       .make_sampled = make_adam},
      {.name = "lbfgs", .searches = true, .make_exact = make_lbfgs},
      {.name = "natural-nag", .searches = true, .make_exact = make_natural_nag},
      {.name = "spsa", .uses_lr = true, .make_exact = make_spsa, .make_sampled = make_spsa},
  });
  return kRules;
}

const RuleInfo& find_rule(std::string_view name) {
  std::vector<std::string> names;
  for (const RuleInfo& rule : rule_table()) {
    if (rule.name == name) return rule;
    names.emplace_back(rule.name);
  }
  reject("there is no optimizer {}; choose from {}", quote(name), quote_list(names, names.size()));
}

void check_settings(const OptimizerSettings& settings) {
  if (settings.lr && !(*settings.lr > 0 && std::isfinite(*settings.lr)))
    reject("lr is {}, but must be above 0", *settings.lr);
  if (!(settings.momentum >= 0 && settings.momentum < 1)) {
    reject("momentum is {}, but must be at least 0 and below 1", settings.momentum);
  }
  if (settings.steps < 0) reject("steps is {}, but cannot be negative", settings.steps);
  if (!(settings.tolerance >= 0 && settings.tolerance < 1)) {
    reject("tolerance is {}, but must be at least 0 and below 1", settings.tolerance);
  }
  const auto& [lower, upper] = settings.bounds;
  if (lower.size() != upper.size())
    reject("there are {} lower bounds, but {} upper ones", lower.size(), upper.size());
  for (std::size_t i = 0; i < lower.size(); ++i) {
    if (!(lower[i] <= upper[i]))
      reject("the bounds of parameter {} are {} and {}, but the lower must come first", i, lower[i],
             upper[i]);
  }
  if (find_rule(settings.optimizer).make_sampled == nullptr && settings.is_sampled()) {
    reject("{} needs exact gradients, so it cannot use minibatches or shots", settings.optimizer);
  }
}

}  // namespace qnag
