#include "qnag/methods/cost.h"

#include <algorithm>

#include "qnag/base/threads.h"

namespace qnag {

void Cost::add(const Rate& rate, double amount) {
  constexpr std::size_t kUsualRates = 16;
  (rate.paid == Paid::once ? setup_cycles : cycles) += rate.cycles * amount;
  work.reserve(kUsualRates);
  const auto known = std::ranges::find(work, &rate, &Work::rate);
  (known != work.end() ? *known : work.emplace_back(Work{&rate})).amount += amount;
}

void Cost::add_part(const Cost& part, double runs) {
  for (const auto& [rate, amount] : part.work) add(*rate, rate->paid == Paid::once ? amount : runs * amount);
}

double Cost::seconds() const { return cycles / kCyclesASecond / (fills_threads ? thread_count() : 1); }

}  // namespace qnag
