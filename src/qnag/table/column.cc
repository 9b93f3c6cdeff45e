#include "qnag/table/column.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"

namespace qnag {

std::size_t Column::missing() const {
  return std::ranges::count_if(values, [](double value) { return std::isnan(value); });
}

Vector Column::distinct_values() const {
  Vector sorted = values;
  std::erase_if(sorted, [](double value) { return std::isnan(value); });
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  return sorted;
}

bool Column::is_whole() const {
  return std::ranges::all_of(values,
                             [](double value) { return std::isnan(value) || value == std::floor(value); });
}

void Column::rename_categories(const std::vector<std::string>& names) {
  std::vector<std::string> sorted = names;
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  Vector codes;
  for (const std::string& each : names)
    codes.push_back(static_cast<double>(std::ranges::lower_bound(sorted, each) - sorted.begin()));
  recode(codes);
  categories = std::move(sorted);
}

void Column::merge_categories(std::string (*key)(std::string_view)) {
  const std::vector<std::size_t> counts = category_counts();
  std::unordered_map<std::string, std::size_t> commonest;
  std::vector<const std::size_t*> namers;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    std::size_t& best = commonest.try_emplace(key(categories[i]), i).first->second;
    if (counts[i] > counts[best]) best = i;
    namers.push_back(&best);
  }
  if (commonest.size() == categories.size()) return;
  std::vector<std::string> names;
  for (const std::size_t* namer : namers) names.push_back(categories[*namer]);
  rename_categories(names);
}

void Column::recode(const Vector& codes) {
  for (double& value : values) value = std::isnan(value) ? value : codes[static_cast<std::size_t>(value)];
}

std::vector<std::size_t> Column::category_counts() const {
  std::vector<std::size_t> counts(categories.size());
  for (const double value : values) {
    if (!std::isnan(value)) ++counts[static_cast<std::size_t>(value)];
  }
  return counts;
}

CaseRule parse_case_rule(const std::string& name) {
  if (name.empty()) return CaseRule::ask;
  if (name != "fold" && name != "keep") reject("--case is {}, but must be fold or keep", quote(name));
  return name == "fold" ? CaseRule::fold : CaseRule::keep;
}

std::string spelling_key(std::string_view word) {
  return fold_case(word.size() > 1 && word.ends_with('.') ? word.substr(0, word.size() - 1) : word);
}

void apply_case_rule(Column& column, CaseRule rule, const std::string& source) {
  if (!column.is_text || rule == CaseRule::keep) return;
  if (rule == CaseRule::fold) return column.merge_categories(spelling_key);
  std::unordered_map<std::string, std::string_view> spellings;
  for (const std::string& category : column.categories) {
    const auto [entry, added] = spellings.try_emplace(spelling_key(category), category);
    if (added) continue;
    reject(
        "{}: column {} holds {} and {}, which differ only in case or a full stop; use --case fold if they "
        "are the same, or --case keep if not",
        source, quote(column.name), quote(entry->second), quote(category));
  }
}

}  // namespace qnag
