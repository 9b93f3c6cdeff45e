#include "qnag/simulate/counts.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/lowering/add_noise.h"
#include "qnag/lowering/narrow.h"
#include "qnag/methods/draws.h"
#include "qnag/simulate/choose_method.h"

namespace qnag {
namespace {

void measure_all_if_none(Circuit& circuit) {
  if (std::ranges::any_of(circuit.events, [](const Event& event) { return event.bit >= 0; })) return;
  if (std::ranges::none_of(circuit.events,
                           [](const Event& event) { return event.kind == Event::Kind::skip_unless; }))
    circuit.registers.clear();
  const int first = circuit.bits();
  circuit.registers.push_back({"meas", circuit.qubits});
  for (int q = 0; q < circuit.qubits; ++q) circuit.add_event(Event::Kind::measure, {q}).bit = first + q;
}

// The last measurement into each bit, where that is a final one.
struct FinalBits {
  explicit FinalBits(const Circuit& circuit) {
    const std::vector<bool> is_final = final_measurements(circuit);
    for (std::size_t i = 0; i < is_final.size(); ++i) {
      const Event& event = circuit.events[i];
      if (!is_final[i] || event.bit < 0) continue;
      qubit_of[event.bit] = event.qubits.front();
      readout_errors.set(event.bit, event.readout_error);
    }
  }

  std::map<int, int> qubit_of;
  ReadoutErrors readout_errors;  // by bit
};

// Neighbouring qubits that are measured into neighbouring bits, within one word of each.
struct BitRun {
  int qubit = 0;
  int place = 0;
  int size = 0;
};

constexpr int kWord = WideMask::kWordBits;

std::vector<BitRun> runs_of(const FinalBits& final) {
  std::vector<BitRun> runs;
  for (const auto& [place, qubit] : final.qubit_of) {
    const bool goes_on = !runs.empty() && qubit % kWord != 0 && place % kWord != 0 &&
                         runs.back().qubit + runs.back().size == qubit &&
                         runs.back().place + runs.back().size == place;
    if (!goes_on) runs.push_back({qubit, place});
    ++runs.back().size;
  }
  return runs;
}

// A qubit that is measured twice at the end gives one outcome, and each bit has a readout error of its own.
OutcomeTable draw(const Program& program, std::uint64_t shots, std::uint64_t seed) {
  const Circuit& circuit = program.task->circuit;
  const FinalBits final(circuit);
  const std::vector<BitRun> runs = runs_of(final);
  std::vector<int> places;
  for (const auto& [place, qubit] : final.qubit_of) places.push_back(place);
  const bool is_misread = final.readout_errors.any();
  Random random(seed, Purpose::shots);
  OutcomeTable table(circuit.registers);
  std::vector<Mask> bits(table.words());
  const TallyOutcomes add_reading = [&](const WideMask& reading, double times) {
    for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = reading.word(i);
    table.add(bits, static_cast<std::uint64_t>(times));
  };
  const std::unique_ptr<Sampler> sampler = program.sampler();
  sampler->prepare({});
  sampler->draw(
      0, shots, random, [&](const std::string& earlier_bits, const WideMask& outcome, double times) {
        for (Mask& word : bits) word = 0;
        for (int place = 0; place < std::ssize(earlier_bits); ++place) {
          if (earlier_bits[place] == '1') bits[place / kWord] |= bit(place % kWord);
        }
        for (const auto& [qubit, place, size] : runs) {
          const Mask field = ~Mask{0} >> (kWord - size);
          Mask& word = bits[place / kWord];
          word = (word & ~(field << place % kWord)) | (outcome.word(qubit / kWord) >> qubit % kWord & field)
                                                          << place % kWord;
        }
        if (!is_misread) return table.add(bits, static_cast<std::uint64_t>(times));
        WideMask by_bit;
        for (int i = 0; i < std::ssize(bits); ++i)
          for_each_bit(bits[i], [&](int place) { by_bit.flip(i * kWord + place); });
        misread(by_bit, times, places, final.readout_errors, random, add_reading);
      });
  table.sort();
  return table;
}

// Where the counts might not fit, a few shots tell. If f1 outcomes came once and f2 twice, there are at least
// about f1^2 / 2 f2 more (Chao 1984).
void require_counts_fit(const Program& program, std::uint64_t shots) {
  constexpr std::uint64_t kPilotShots = 20'000;
  const int bits = program.task->circuit.bits();
  const double bytes_each = 3.0 * (100 + bits);  // they are copied on the way out
  const double most = std::min(static_cast<double>(shots), std::ldexp(1, std::min(bits, 62)));
  if (shots <= kPilotShots || fits_in_memory(most * bytes_each)) return;
  double once = 0;
  double twice = 0;
  const OutcomeTable pilot = draw(program, kPilotShots, 0);
  for (std::size_t row = 0; row < pilot.size(); ++row) {
    once += pilot.count(row) == 1 ? 1 : 0;
    twice += pilot.count(row) == 2 ? 1 : 0;
  }
  require_memory(bytes_each * std::min(most, once * once / (2 * twice + 1)),
                 fmt::format("a list of the outcomes of {} shots", shots));
}

CircuitTask counts_task(const Circuit& circuit, std::span<const double> inputs,
                        const SampleOptions& options) {
  if (options.shots < 1 || options.shots > kMaxShots)
    reject("shots is {}, but must be from 1 to {}", options.shots, kMaxShots);
  const SimulatorOptions& simulator = options.simulator;
  Circuit bound = bind_inputs(circuit, inputs);
  measure_all_if_none(bound);
  bound = add_noise(std::move(bound), simulator.noise, FinalMeasurements::made);
  narrow_to_bits(bound);
  Basis basis{std::string(bound.qubits, 'I')};
  for (const auto& [place, qubit] : FinalBits(bound).qubit_of) basis.letters[qubit] = 'Z';
  return {std::move(bound),
          Samples{{std::move(basis)}, options.shots, true},
          {},
          simulator.precision,
          simulator.device};
}

Counts counts_by(const Choice& choice, const SampleOptions& options) {
  const Program program = choice.compile();
  require_counts_fit(program, options.shots);
  return {choice.method->name, draw(program, options.shots, options.seed)};
}

}  // namespace

Choice choose_for_counts(const Circuit& circuit, std::span<const double> inputs,
                         const SampleOptions& options) {
  const auto task = std::make_shared<const CircuitTask>(counts_task(circuit, inputs, options));
  Choice choice = find_method(task, {options.simulator.method});
  if (choice.method == nullptr) reject("{}", why_refused(task, options.simulator.method, choice));
  return choice;
}

Counts sample_counts(const Circuit& circuit, std::span<const double> inputs, const SampleOptions& options) {
  return counts_by(choose_for_counts(circuit, inputs, options), options);
}

std::optional<Counts> try_sample_counts(const Circuit& circuit, std::span<const double> inputs,
                                        const SampleOptions& options) {
  constexpr double kMaxCycles = 1e11;
  const Choice choice = find_any_method(counts_task(circuit, inputs, options), options.simulator.method);
  const bool is_worth_it =
      choice.method != nullptr && (choice.cost.cycles <= kMaxCycles || options.simulator.noise.on_gates());
  return is_worth_it ? std::optional(counts_by(choice, options)) : std::nullopt;
}

}  // namespace qnag
