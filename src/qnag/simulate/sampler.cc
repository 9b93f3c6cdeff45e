#include "qnag/simulate/sampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/memory.h"
#include "qnag/circuit/synthesis.h"
#include "qnag/lowering/add_noise.h"
#include "qnag/lowering/narrow.h"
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

void count_packed(const CircuitTask& task, const Program& program, Random& random, const CountBits& count) {
  const FinalBits final(task.circuit);
  // A qubit that is measured again gives the same outcome, with a readout error of its own.
  std::vector<int> repeats;
  ReadoutErrors by_qubit;
  Pauli basis;
  for (const auto& [index, qubit] : final.qubit_of) {
    const bool is_repeat = (std::exchange(basis.z, basis.z | bit(qubit)) & bit(qubit)) != 0;
    is_repeat ? repeats.push_back(index) : by_qubit.set(qubit, final.readout_errors[index]);
  }
  program.count(basis, random, [&](const std::string& earlier_bits) -> Tally {
    return [&, bits = earlier_bits](Mask outcome, double shots) mutable {
      misread(outcome, shots, basis.z, by_qubit, random, [&](Mask read, double times) {
        for (const auto& [index, qubit] : final.qubit_of) bits[index] = (read & bit(qubit)) != 0 ? '1' : '0';
        for (const int index : repeats)
          bits[index] = (outcome & bit(final.qubit_of.at(index))) != 0 ? '1' : '0';
        misread_bits(bits, static_cast<std::uint64_t>(times), repeats, final.readout_errors, random, count);
      });
    };
  });
}

void count_wide(const CircuitTask& task, const Program& program, Random& random, const CountBits& count) {
  const FinalBits final(task.circuit);
  std::vector<int> places;
  for (const auto& [index, qubit] : final.qubit_of) places.push_back(index);
  std::string bits;
  program.count_wide(
      random, [&](const std::string& earlier_bits, const std::function<bool(int)>& is_one, double shots) {
        bits = earlier_bits;
        for (const auto& [index, qubit] : final.qubit_of) bits[index] = is_one(qubit) ? '1' : '0';
        misread_bits(bits, static_cast<std::uint64_t>(shots), places, final.readout_errors, random, count);
      });
}

std::map<std::string, std::uint64_t> draw(const CircuitTask& task, const Method& method, std::uint64_t seed) {
  Random random(seed, Purpose::shots);
  std::map<std::string, std::uint64_t> counts;
  const CountBits count = [&](const std::string& bits, std::uint64_t shots) {
    counts[counts_key(bits, task.circuit.registers)] += shots;
  };
  (task.circuit.qubits > kMaxPackedQubits ? count_wide : count_packed)(task, *method.compile(task), random,
                                                                       count);
  return counts;
}

// Where the counts might not fit, a few shots tell. If f1 outcomes came once and f2 twice, there are at least
// about f1^2 / 2 f2 more (Chao 1984).
void require_counts_fit(const CircuitTask& task, const Method& method) {
  constexpr std::uint64_t kPilotShots = 20'000;
  const double bytes_each = 3.0 * (100 + task.circuit.bits());  // they are copied on the way out
  const double most =
      std::min(static_cast<double>(task.shots()), std::ldexp(1, std::min(task.circuit.bits(), 62)));
  if (task.shots() <= kPilotShots || fits_in_memory(most * bytes_each)) return;
  CircuitTask pilot = task;
  pilot.measurement = Counts{kPilotShots};
  double once = 0;
  double twice = 0;
  for (const auto& [key, count] : draw(pilot, method, 0)) {
    once += count == 1 ? 1 : 0;
    twice += count == 2 ? 1 : 0;
  }
  require_memory(bytes_each * std::min(most, once * once / (2 * twice + 1)),
                 fmt::format("a list of the outcomes of {} shots", task.shots()));
}

}  // namespace

bool can_sample(const Circuit& circuit, const SampleOptions& options) {
  const SimulatorOptions& simulator = options.simulator;
  return find_method({add_noise(circuit, simulator.noise, FinalMeasurements::made),
                      Counts{options.shots},
                      {},
                      simulator.precision,
                      simulator.device},
                     simulator.method)
             .method != nullptr;
}

Samples sample_counts(const Circuit& circuit, std::span<const double> inputs, const SampleOptions& options) {
  if (options.shots < 1 || options.shots > kMaxShots)
    reject("shots is {}, but must be from 1 to {}", options.shots, kMaxShots);
  const SimulatorOptions& simulator = options.simulator;
  CircuitTask task{
      bind_inputs(circuit, inputs), Counts{options.shots}, {}, simulator.precision, simulator.device};
  Circuit& bound = task.circuit;
  measure_all_if_none(bound);
  bound = add_noise(std::move(bound), simulator.noise, FinalMeasurements::made);
  narrow_to_bits(bound);
  if (simulator.device != "cpu") bound = as_gates(std::move(bound));
  const Method& method = *choose_method(task, simulator.method).method;
  require_counts_fit(task, method);
  return {method.name, draw(task, method, options.seed)};
}

}  // namespace qnag
