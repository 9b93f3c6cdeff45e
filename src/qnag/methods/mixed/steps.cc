#include "qnag/methods/mixed/steps.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/wide_mask.h"
#include "qnag/circuit/decompose.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/methods/mixed/finish_early.h"

namespace qnag::mixed {
namespace {

constexpr std::size_t kNone = SIZE_MAX;

struct Draft {
  Step step;
  std::vector<Member> members;
  std::size_t region = 0;  // steps of one region run or are skipped together
  bool is_absorbed = false;
};

// Each gate or channel joins the last block on its qubits, if they share one.
class Fuser {
 public:
  explicit Fuser(const Circuit& circuit) : last_(circuit.qubits, kNone) {
    const std::vector<bool> is_final = final_measurements(circuit);
    circuit.for_each([&](const Operation& gate) { take(gate); },
                     [&](const Event& event) { take(event, is_final[&event - circuit.events.data()]); });
    for (int qubit = 0; qubit < circuit.qubits; ++qubit) {
      if (last_[qubit] == kNone) drafts.push_back({{.qubits = {qubit}}});
    }
    std::erase_if(drafts, [](const Draft& draft) { return draft.is_absorbed; });
  }

  std::vector<Draft> drafts;

 private:
  void begin_item() {
    for (; !region_ends_.empty() && region_ends_.back() <= items_; region_ends_.pop_back()) ++regions_;
    ++items_;
  }
  [[nodiscard]] std::size_t region() const { return region_ends_.empty() ? 0 : regions_; }

  void take(const Operation& gate) {
    begin_item();
    FewQubits qubits;
    gate.for_each_qubit([&](int qubit) { qubits.push_back(qubit); });
    if (!qubits.empty()) add_to_block(qubits, {.gate = &gate});
  }

  void take(const Event& event, bool is_final) {
    begin_item();
    if (is_final || event.is_passive()) return;
    if (!event.is_skip() && event.bit < 0) return add_to_block(event.qubits, {.event = &event});
    open(event.is_skip() ? Step::Kind::skip : Step::Kind::measure, event.qubits).step.event =
        std::make_shared<const Event>(event);
    if (!event.is_skip()) return;
    if (event.kind == Event::Kind::skip) region_ends_.pop_back();  // an else takes the place of its if
    region_ends_.push_back(event.skip_end());
    ++regions_;
  }

  Draft* joinable(int qubit) {
    constexpr std::size_t kMaxMembers = 64;  // a gradient keeps a matrix for each
    if (last_[qubit] == kNone) return nullptr;
    Draft& last = drafts[last_[qubit]];
    const bool fits =
        last.step.kind == Step::Kind::block && last.region == region() && last.members.size() < kMaxMembers;
    return fits ? &last : nullptr;
  }

  void add_to_block(const FewQubits& qubits, const Member& member) {
    if (Draft* const last = joinable(qubits.front()); last != nullptr && last == joinable(qubits.back()))
      return last->members.push_back(member);
    std::vector<Member> members;
    for (const int qubit : qubits) {
      Draft* const last = joinable(qubit);
      if (last == nullptr || last->step.qubits.size() > 1) continue;
      members.insert(members.end(), last->members.begin(), last->members.end());
      last->is_absorbed = true;
    }
    members.push_back(member);
    open(Step::Kind::block, qubits).members = std::move(members);
  }

  Draft& open(Step::Kind kind, const FewQubits& qubits) {
    for (const int qubit : qubits) last_[qubit] = drafts.size();
    return drafts.emplace_back(Draft{{kind, qubits, items_ - 1, region() != 0}, {}, region()});
  }

  std::vector<std::size_t> last_;  // on each qubit
  std::vector<std::size_t> region_ends_;
  std::size_t regions_ = 0;
  std::size_t items_ = 0;
};

// The steps that each must wait for: on its qubits, and among the classical ones.
struct Dependencies {
  Dependencies(std::span<const Draft> drafts, int qubits) : last(qubits + 1, kNone) {
    for (const Draft& draft : drafts) {
      std::array<std::size_t, 3> own = {kNone, kNone, kNone};
      std::size_t count = 0;
      for (const int qubit : draft.step.qubits) own[count++] = std::exchange(last[qubit], earlier.size());
      if (draft.step.is_classical()) own[count] = std::exchange(last[qubits], earlier.size());
      earlier.push_back(own);
    }
  }

  std::vector<std::array<std::size_t, 3>> earlier;
  std::vector<std::size_t> last;  // on each qubit, and then the last classical step
};

std::vector<int> finishing_order_of(std::span<const Draft> drafts, int qubits) {
  if (qubits > kMaxOrderedQubits) {
    std::vector<int> order(qubits);
    std::iota(order.begin(), order.end(), 0);
    return order;
  }
  std::vector<WideMask> needs(qubits + 1);
  for (const Draft& draft : drafts) {
    WideMask all = draft.step.is_classical() ? needs[qubits] : WideMask();
    for (const int qubit : draft.step.qubits) all |= needs[qubit] | WideMask::only(qubit);
    for (const int qubit : draft.step.qubits) needs[qubit] = all;
    if (draft.step.is_classical()) needs[qubits] = all;
  }
  return finishing_order(std::span(needs).first(qubits));
}

std::vector<std::size_t> running_order(std::span<const Draft> drafts, int qubits) {
  const Dependencies dependencies(drafts, qubits);
  std::vector<int> wires = finishing_order_of(drafts, qubits);
  wires.push_back(qubits);
  std::vector<bool> is_placed(drafts.size());
  std::vector<std::size_t> order;
  const auto place = [&](std::size_t step) {
    if (step == kNone || is_placed[step]) return;
    is_placed[step] = true;
    order.push_back(step);
  };
  for (const int wire : wires) {
    const std::size_t first = order.size();
    place(dependencies.last[wire]);
    for (std::size_t i = first; i < order.size(); ++i)
      std::ranges::for_each(dependencies.earlier[order[i]], place);
    std::ranges::sort(std::span(order).subspan(first));
  }
  return order;
}

}  // namespace

Schedule::Schedule(const Circuit& circuit) : written_(&circuit) {
  if (std::ranges::any_of(circuit.operations,
                          [](const Operation& each) { return each.transform || each.width() > 2; }))
    rewritten_ = std::make_unique<Circuit>(as_narrow_gates(circuit));
  if (!circuit.has_noise() && is_static(circuit)) {
    if (!rewritten_) rewritten_ = std::make_unique<Circuit>(circuit);
    reorder_commuting_gates(*rewritten_);
  }
  std::vector<Draft> drafts = Fuser(this->circuit()).drafts;
  for (const std::size_t i : running_order(drafts, circuit.qubits)) {
    steps.push_back(std::move(drafts[i].step));
    members.push_back(std::move(drafts[i].members));
  }
  std::vector<bool> is_used_later(circuit.qubits);
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    int place = 0;
    for (const int qubit : step->qubits) {
      step->last_on |= is_used_later[qubit] ? 0 : bit(place);
      is_used_later[qubit] = true;
      ++place;
    }
  }
}

std::optional<std::string> why_not_steps(const Circuit& circuit) {
  constexpr int kQubitsOfAnyGates = 12;
  if (!can_be_gates(circuit)) return "takes only gates";
  const bool is_large_and_pure =
      circuit.qubits > kQubitsOfAnyGates && !circuit.has_noise() && is_static(circuit);
  const std::size_t max_width = is_large_and_pure ? kMaxGateQubits : kMaxExpandedControls + 1;
  for (const Operation& operation : circuit.operations) {
    if (operation.width() > max_width && (is_large_and_pure || !operation.transform))
      return fmt::format("takes gates of at most {} qubits, but line {} has one of {}", max_width,
                         operation.line, operation.width());
  }
  return std::nullopt;
}

void Record::follow_skip(const Step& step) {
  const Event& skip = *step.event;
  if (runs(step) && !(skip.kind == Event::Kind::skip_unless && skip.condition.holds(bits)))
    resumes_at = skip.skip_end();
}

}  // namespace qnag::mixed
