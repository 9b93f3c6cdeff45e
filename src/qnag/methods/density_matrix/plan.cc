#include "qnag/methods/density_matrix/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "qnag/circuit/channel.h"

namespace qnag::density {
namespace {

using mixed::Record;
using mixed::Step;

constexpr std::size_t kMaxRecords = 1024;
constexpr Mask kEveryLetter = 15;

// What stops mattering after a classical step.
struct Forgotten {
  std::vector<int> bits;
  std::size_t skips_until = SIZE_MAX;
};

std::vector<Forgotten> forgotten_after(std::span<const Step> steps) {
  std::vector<Forgotten> forgotten(steps.size());
  std::set<int> tested_later;
  std::size_t next_ordinal = SIZE_MAX;
  for (std::size_t i = steps.size(); i-- > 0;) {
    const Step& step = steps[i];
    if (!step.is_classical()) continue;
    forgotten[i].skips_until = std::exchange(next_ordinal, step.ordinal);
    if (step.kind == Step::Kind::measure) {
      if (!tested_later.contains(step.event->bit)) forgotten[i].bits.push_back(step.event->bit);
      if (!step.is_conditional) tested_later.erase(step.event->bit);
    }
    if (step.kind != Step::Kind::skip || step.event->kind != Event::Kind::skip_unless) continue;
    step.event->condition.for_each_bit([&](int tested) {
      if (tested_later.insert(tested).second) forgotten[i].bits.push_back(tested);
    });
  }
  return forgotten;
}

// Three letters take an axis of four.
Mask with_whole_axis(Mask letters) { return std::popcount(letters) > 2 ? kEveryLetter : letters; }

// Each of the first `count` entries becomes one for each of these letters of the block's qubit `place`.
void extend(std::span<std::uint8_t> digits, std::size_t& count, Mask letters, int place) {
  const std::vector<std::uint8_t> lower(digits.begin(), digits.begin() + static_cast<std::ptrdiff_t>(count));
  count = 0;
  for_each_bit(letters, [&](int digit) {
    for (const std::uint8_t low : lower) digits[count++] = low + (digit << (2 * place));
  });
}

}  // namespace

Plan::Plan(const mixed::Schedule& schedule, ReadLetters read, bool keeps_bits)
    : records{{std::string(schedule.circuit().bits(), '0')}}, read_(std::move(read)) {
  const std::vector<Forgotten> forgotten = forgotten_after(schedule.steps);
  for (std::size_t i = 0; i < schedule.steps.size(); ++i) {
    const Step& step = schedule.steps[i];
    if (step.kind == Step::Kind::skip) {
      for (Record& record : records) record.follow_skip(step);
    } else {
      Stage& stage = stages.emplace_back(stage_for(step));
      stage.step = i;
      add_routes(step, stage);
      largest = std::max(largest, stage.size_after);
      total += static_cast<double>(stage.size_after);
      const auto vectors =
          static_cast<double>(stage.contraction.size_before() * (stage.contraction.outputs > 8 ? 2 : 1));
      numbers += static_cast<double>(stage.routes.size()) * vectors;
    }
    if (records.size() > kMaxRecords)
      why_too_large = fmt::format("follows at most {} outcomes of measurements at once", kMaxRecords);
    if (largest > bit(2 * kMaxDensityQubits))
      why_too_large = fmt::format("takes at most {} qubits at once", kMaxDensityQubits);
    if (why_too_large) return;
    for (std::size_t r = 0; r < records.size() && step.is_classical(); ++r) {
      if (records[r].resumes_at <= forgotten[i].skips_until) records[r].resumes_at = 0;
      for (const int dead : keeps_bits ? std::span<const int>() : forgotten[i].bits)
        records[r].bits[dead] = '0';
    }
  }
}

Stage Plan::stage_for(const Step& step) {
  Stage stage;
  std::size_t inputs = 1;
  std::array<int, 2> widths{};
  for (int place = 0; place < std::ssize(step.qubits); ++place) {
    const int qubit = step.qubits.begin()[place];
    if (layout_.has(qubit)) {
      extend(stage.columns, inputs, kEveryLetter, place);
    } else {
      for (std::size_t i = stage.fresh_columns.size(); i-- > 0;)
        stage.fresh_columns.push_back(stage.fresh_columns[i] + (digit_of('Z') << (2 * place)));
    }
    const Mask letters = (step.last_on & bit(place)) != 0 ? with_whole_axis(read_[qubit]) : kEveryLetter;
    extend(stage.rows, stage.contraction.outputs, letters, place);
    widths[place] = std::popcount(letters) / 2;
  }
  stage.contraction.gather = layout_.take(step.qubits);
  layout_.put_lowest(step.qubits.back(), widths[1]);
  layout_.put_lowest(step.qubits.front(), widths[0]);
  if (step.event) stage.readout_error = step.event->readout_error;
  return stage;
}

void Plan::add_routes(const Step& step, Stage& stage) {
  using Action = Route::Action;
  std::map<Record, std::uint32_t> numbers;
  const std::vector<Record> before = std::exchange(records, {});
  for (std::uint32_t from = 0; from < before.size(); ++from) {
    const auto add = [&](Action action, const Record& record) {
      const auto [entry, is_new] = numbers.try_emplace(record, records.size());
      if (is_new) records.push_back(record);
      stage.routes.push_back({action, from, entry->second, action != Action::report_one, is_new});
    };
    Record record = before[from];
    if (!record.runs(step) || step.kind == Step::Kind::block) {
      add(record.runs(step) ? Action::run : Action::skip, record);
      continue;
    }
    for (const bool one : {false, true}) {
      record.bits[step.event->bit] = one ? '1' : '0';
      add(one ? Action::report_one : Action::report_zero, record);
    }
  }
  stage.size_after = records.size() * stage.contraction.size_after();
}

std::size_t Plan::offset_of(int qubit, char letter) const {
  const Mask lower_letters = with_whole_axis(read_[qubit]) & (bit(static_cast<int>(digit_of(letter))) - 1);
  return static_cast<std::size_t>(std::popcount(lower_letters)) << layout_.shift_of(qubit);
}

std::size_t Plan::place_of(const PauliProduct& product) const {
  std::size_t place = 0;
  for (const auto& [qubit, letter] : product.factors) place += offset_of(qubit, letter);
  return place;
}

}  // namespace qnag::density
