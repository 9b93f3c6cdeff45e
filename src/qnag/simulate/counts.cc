#include "qnag/simulate/counts.h"

#include <algorithm>
#include <cmath>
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

std::string counts_key(const std::string& bits, const std::vector<BitRegister>& registers) {
  std::string key;
  std::size_t first = 0;
  for (const BitRegister& part : registers) {
    key += (&part == registers.data() ? "" : " ") + bits.substr(first, part.size);
    first += part.size;
  }
  std::ranges::reverse(key);
  return key;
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

// A qubit that is measured twice at the end gives one outcome, and each bit has a readout error of its own.
std::map<std::string, std::uint64_t> draw(const Program& program, std::uint64_t shots, std::uint64_t seed) {
  const Circuit& circuit = program.task->circuit;
  const FinalBits final(circuit);
  const std::vector<std::pair<int, int>> qubit_of(final.qubit_of.begin(), final.qubit_of.end());
  std::vector<int> places(qubit_of.size());
  std::ranges::transform(qubit_of, places.begin(), [](const auto& entry) { return entry.first; });
  Random random(seed, Purpose::shots);
  std::map<std::string, std::uint64_t> counts;
  std::string bits;
  const TallyOutcomes count = [&](const WideMask& reading, double times) {
    for (const int place : places) bits[place] = reading.has(place) ? '1' : '0';
    counts[counts_key(bits, circuit.registers)] += static_cast<std::uint64_t>(times);
  };
  const std::unique_ptr<Sampler> sampler = program.sampler();
  sampler->prepare({});
  const int width = circuit.bits();
  sampler->draw(0, shots, random,
                [&](const std::string& earlier_bits, const WideMask& outcome, double times) {
                  (bits = earlier_bits).resize(width, '0');
                  WideMask by_bit;
                  for (const auto& [place, qubit] : qubit_of) {
                    if (outcome.has(qubit)) by_bit.flip(place);
                  }
                  misread(by_bit, times, places, final.readout_errors, random, count);
                });
  return counts;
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
  for (const auto& [key, count] : draw(program, kPilotShots, 0)) {
    once += count == 1 ? 1 : 0;
    twice += count == 2 ? 1 : 0;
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

Counts sample_counts(const Circuit& circuit, std::span<const double> inputs, const SampleOptions& options) {
  const auto task = std::make_shared<const CircuitTask>(counts_task(circuit, inputs, options));
  const Choice choice = find_method(task, {options.simulator.method});
  if (choice.method == nullptr) reject("{}", why_refused(task, options.simulator.method, choice));
  return counts_by(choice, options);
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
