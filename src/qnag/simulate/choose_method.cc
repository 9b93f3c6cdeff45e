#include "qnag/simulate/choose_method.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/methods/gpu/devices.h"
#include "qnag/simulate/forms.h"

namespace qnag {
namespace {

constexpr std::string_view kAutomatic = "auto";

Place place_of(std::string_view device) { return device == "cpu" ? Place::cpu : Place::gpu; }

// The offers for one task. It asks for more, which take longer to make, only while none is cheap.
class Auction {
 public:
  Auction(const SharedTask& task, const MethodSearch& search) : task_(*task), search_(search), forms_(task) {
    bids_.reserve(search.table.size());
    for (const Form& form : forms_.next()) ask_all(form);
    if (!is_settled(kCheapCycles)) {
      for (const Form& form : forms_.next()) ask_all(form);
    }
    const auto size = static_cast<double>(task_.circuit.operations.size() + task_.circuit.qubits);
    const double worth_a_look = std::min(kCheapCycles, kCyclesAGateWorthALook * size);
    for (Bid& bid : bids_) {
      if (bid.offer.closer_look && first_run_cycles() >= worth_a_look)
        bid.offer = Offer(bid.offer).closer_look();
    }
    if (is_settled(HUGE_VAL)) return;
    const std::size_t first = bids_.size();
    for (const Form& form : forms_.next()) ask_all(form);
    for (Bid& bid : std::span(bids_).subspan(first)) {
      if (bid.offer.closer_look) bid.offer = Offer(bid.offer).closer_look();
    }
  }

  Choice result() && {
    if (!is_settled(HUGE_VAL)) return refusal();
    Bid& bid = bids_[best()];
    Cost cost = bid.offer.cost;
    if (bid.form.task->samples() != nullptr) cost.exactness = std::max(cost.exactness, Exactness::sampled);
    return {bid.method, cost, [form = std::move(bid.form), compile = std::move(bid.offer.compile), cost] {
              return form.for_wanted_task(compile(cost));
            }};
  }

 private:
  static constexpr double kCyclesAGateWorthALook = 3e4;  // a closer look takes a tenth of that
  static constexpr double kCheapCyclesOfAPart = 1e7;
  static constexpr double kBytesOfAPart = 0x1p32;  // the whole task's memory is judged later

  struct Bid {
    const Method* method;
    Form form;
    Offer offer;
  };

  [[nodiscard]] bool is_usable(const Bid& bid) const {
    return bid.offer.compile &&
           (bid.method->place == Place::gpu || bid.offer.cost.bytes <= search_.memory_bytes);
  }

  [[nodiscard]] std::size_t best() const {
    const auto rank = [&](const Bid& bid) {
      return std::tuple(!is_usable(bid), bid.offer.cost.exactness, job_cycles(task_, bid.offer.cost));
    };
    return std::ranges::min_element(bids_, {}, rank) - bids_.begin();
  }

  [[nodiscard]] const Cost* best_cost() const {
    const std::size_t place = best();
    return place < bids_.size() && is_usable(bids_[place]) ? &bids_[place].offer.cost : nullptr;
  }

  // About half of the setup is the assessment, which has been paid for.
  [[nodiscard]] double cycles_to_beat() const {
    const Cost* const cost = best_cost();
    return cost != nullptr ? job_cycles(task_, *cost) - cost->setup_cycles / 2 : HUGE_VAL;
  }

  [[nodiscard]] double first_run_cycles() const {
    const Cost* const cost = best_cost();
    return cost != nullptr ? cost->setup_cycles + cost->cycles : HUGE_VAL;
  }

  [[nodiscard]] bool is_settled(double cycles) const {
    const Cost* const cost = best_cost();
    return cost != nullptr && cost->cycles < cycles;
  }

  void ask_all(const Form& form) {
    for (const Method& method : search_.table) {
      if (search_.parent != nullptr && is_settled(kCheapCyclesOfAPart)) return;  // a task may have many parts
      const bool is_asked = search_.method == kAutomatic || search_.method == method.name;
      if (!is_asked || &method == search_.parent || method.place != place_of(form.task->device)) continue;
      const MethodSearch for_parts{kAutomatic, kBytesOfAPart, search_.table, &method};
      Offer offer = method.assess(*form.task, {cycles_to_beat(), [for_parts](const SharedTask& part) {
                                                 return find_method(part, for_parts);
                                               }});
      if (offer.cost.exactness == Exactness::approximate && !form.task->allowed_error)
        offer = refuse("only approximates");
      bids_.push_back({&method, form, std::move(offer)});
    }
  }

  // Each method's reason is the least memory that it asked for, or else what it said of the first form. A
  // form without readout errors counts as the first, since those were then no obstacle.
  [[nodiscard]] Choice refusal() const {
    Choice refused;
    std::vector<std::string> reasons;
    for (const Method& method : search_.table) {
      std::string reason;
      bool was_misread = false;
      double bytes = HUGE_VAL;
      for (const Bid& bid : bids_) {
        if (bid.method == &method && bid.offer.compile) bytes = std::min(bytes, bid.offer.cost.bytes);
        if (bid.method != &method || bid.offer.refusal.empty()) continue;
        if (reason.empty() || (was_misread && !bid.form.task->readout_errors.any())) {
          reason = bid.offer.refusal;
          was_misread = bid.form.task->readout_errors.any();
        }
      }
      if (bytes < HUGE_VAL)
        reason = fmt::format("needs {} of memory, but this process may use {}", format_bytes(bytes),
                             format_bytes(search_.memory_bytes));
      refused.unmet_bytes = std::min(refused.unmet_bytes, bytes);
      if (!reason.empty()) reasons.push_back(fmt::format("the method {} {}", method.name, reason));
    }
    refused.reasons = reasons.empty() ? "its target cannot be held as amplitudes, nor undone as gates"
                                      : fmt::format("{}", fmt::join(reasons, "; "));
    return refused;
  }

  const CircuitTask& task_;
  const MethodSearch& search_;
  Forms forms_;
  std::vector<Bid> bids_;
};

SharedTask on_cpu(CircuitTask task) {
  task.device = "cpu";
  return std::make_shared<const CircuitTask>(std::move(task));
}

}  // namespace

std::string method_names() {
  std::string names(kAutomatic);
  for (const Method& method : method_table()) names += fmt::format(", {}", method.name);
  return names;
}

void require_method_on_device(std::string_view name, std::string_view device) {
  gpu::require_device_name(device);
  if (name == kAutomatic) return;
  const auto method = std::ranges::find(method_table(), name, &Method::name);
  if (method == method_table().end())
    reject("the method is {}, but must be one of {}", quote(name), method_names());
  if (method->place != place_of(device))
    reject("the method {} runs on {}, but the device is {}", name,
           method->place == Place::gpu ? "a gpu" : "the cpu", device);
}

Choice find_method(const SharedTask& task, const MethodSearch& search) {
  if (search.table.data() == method_table().data()) require_method_on_device(search.method, task->device);
  return Auction(task, search).result();
}

Choice find_any_method(CircuitTask task, std::string_view preferred) {
  if (preferred == kAutomatic && task.device == "cpu") return find_method(on_cpu(std::move(task)), {});
  Choice choice = find_method(std::make_shared<const CircuitTask>(task), {preferred});
  return choice.method != nullptr ? choice : find_method(on_cpu(std::move(task)), {});
}

std::string why_refused(const SharedTask& task, std::string_view method, const Choice& refused) {
  const Method* const other =
      method == kAutomatic && task->device == "cpu" ? nullptr : find_method(on_cpu(*task), {}).method;
  return fmt::format("{} cannot be simulated on the {} that the result depends on: {}{}",
                     task->circuit.source, counted(task->circuit.qubits, "qubit"), refused.reasons,
                     other == nullptr ? ""
                                      : fmt::format(". The method {} can run it{}", other->name,
                                                    task->device == "cpu" ? "" : " on the cpu"));
}

}  // namespace qnag
