#include "qnag/methods/chain/evaluator.h"

#include <algorithm>
#include <utility>

namespace qnag::chain {

Evaluator::Evaluator(const Compiled& compiled)
    : RowEvaluator(compiled.angles, compiled.mpo.constants.size()),
      compiled_(&compiled),
      kept_(compiled.sites.size()) {}

void Evaluator::list_parts(std::size_t site, std::span<const double> cotangents) {
  const Mpo& mpo = compiled_->mpo;
  const std::size_t first_sum = mpo.counts[site + 1];
  parts_.clear();
  for (const Link& link : mpo.links[site]) parts_.push_back({link.from, link.to, link.letter});
  for (std::size_t i = 0; i < (cotangents.empty() ? mpo.constants.size() : 1); ++i)
    parts_.push_back({mpo.counts[site] + i, first_sum + i});
  for (const auto& [from, readout, letter, weight] : mpo.endings[site]) {
    parts_.push_back(cotangents.empty()
                         ? Transfer::Part{from, first_sum + readout, letter, weight}
                         : Transfer::Part{from, first_sum, letter, weight * cotangents[readout]});
  }
  const ReadoutError error = mpo.errors[site];
  for (std::size_t i = parts_.size(); error.any() && i-- > 0;) {
    if (parts_[i].letter == 'I') continue;
    parts_.push_back({parts_[i].from, parts_[i].to, 'I', parts_[i].weight * error.offset()});
    parts_[i].weight *= error.scale();
  }
}

void Evaluator::sweep_right(std::span<const double> cotangents) {
  const Mpo& mpo = compiled_->mpo;
  const std::size_t sums = cotangents.empty() ? mpo.constants.size() : 1;
  auto& [before, after] = moving_;
  before.assign(2 * (1 + sums), 0);
  before[0] = 1;
  for (std::size_t i = 0; i < compiled_->sites.size(); ++i) {
    const Site& site = compiled_->sites[i];
    if (!cotangents.empty()) kept_[i] = before;
    after.resize((mpo.counts[i + 1] + sums) * environment_doubles(site.right));
    list_parts(i, cotangents);
    std::ranges::stable_sort(parts_, {}, &Transfer::Part::to);
    transfer_.run({site.left, site.right, state_.compute(site, row_angles()), before, after}, parts_);
    std::swap(before, after);
  }
}

// The gradient of a single readout needs no cotangent but for its scale, so one sweep serves its value too.
void Evaluator::run_forward(std::size_t row, bool goes_back) {
  const Vector& constants = compiled_->mpo.constants;
  sweep_right(Vector(goes_back && constants.size() == 1 ? 1 : 0, 1.0));
  for (std::size_t i = 0; i < constants.size(); ++i)
    readouts_[i * kBlockRows + row] = constants[i] + moving_[0][2 * (1 + i)];
}

void Evaluator::run_backward(std::size_t row, std::span<double> by_angle) {
  Vector cotangents = row_cotangents(row);
  if (cotangents.size() != 1) sweep_right(cotangents);
  const double scale = cotangents.size() == 1 ? std::exchange(cotangents[0], 1) : 1;
  auto& [after, before] = moving_;
  after = {0, 0, scale, 0};
  std::vector<Pair> weights;
  for (std::size_t i = compiled_->sites.size(); i-- > 0 && !cotangents.empty();) {
    const Site& site = compiled_->sites[i];
    list_parts(i, cotangents);
    for (Transfer::Part& part : parts_) std::swap(part.from, part.to);
    std::ranges::stable_sort(parts_, {}, &Transfer::Part::to);
    before.resize(kept_[i].size());
    weights.assign(site.settings(), {});
    transfer_.run({site.right, site.left, state_.compute(site, row_angles()), after, before, kept_[i].data(),
                   weights.data()},
                  parts_);
    state_.add_gradient(site, row_angles(), weights, by_angle);
    std::swap(before, after);
  }
}

}  // namespace qnag::chain
