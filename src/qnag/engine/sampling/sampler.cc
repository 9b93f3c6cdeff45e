#include "qnag/engine/sampling/sampler.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "qnag/engine/sampling/branches.h"
#include "qnag/engine/sampling/density_matrix.h"

namespace qnag {
namespace {

void measure_all_if_none(Circuit& circuit) {
  if (std::ranges::any_of(circuit.events, [](const Event& event) { return event.bit >= 0; })) return;
  if (std::ranges::none_of(circuit.events,
                           [](const Event& event) { return event.kind == Event::Kind::skip_unless; }))
    circuit.registers.clear();
  const int first = circuit.bits();
  circuit.registers.push_back({"meas", circuit.qubits});
  for (int q = 0; q < circuit.qubits; ++q) circuit.add_event(Event::Kind::measure, bit(q)).bit = first + q;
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

// Flips each of these bits in its share of the shots. It keeps a list, since there may be too many for
// recursion.
template <class Count>
void misread_bits(const std::string& bits, std::uint64_t shots, std::span<const std::pair<int, Mask>> places,
                  double probability, Random& random, const Count& count) {
  if (places.empty() || probability == 0) return count(bits, shots);
  std::vector<std::pair<std::string, std::uint64_t>> readings = {{bits, shots}};
  for (const auto& [index, qubit] : places) {
    for (std::size_t i = readings.size(); i-- > 0;) {
      const std::uint64_t flipped = random.binomial(readings[i].second, probability);
      if (flipped == 0) continue;
      const bool is_all = flipped == readings[i].second;
      if (!is_all) {
        readings[i].second -= flipped;
        readings.emplace_back(std::string(readings[i].first), flipped);
      }
      char& digit = (is_all ? readings[i] : readings.back()).first[index];
      digit = digit == '0' ? '1' : '0';
    }
  }
  for (const auto& [found, times] : readings) count(found, times);
}

// The one branch of a static, noiseless circuit.
void with_final_state(const Circuit& circuit, const std::function<void(Branch&)>& use) {
  require_static(circuit);
  require_states_fit(circuit.qubits, 1, Precision::double_);
  Random unused(0, Purpose::shots);
  follow_branches(circuit, 0, best_kernels(Precision::double_), 0, unused, use);
}

}  // namespace

std::map<std::string, std::uint64_t> sample_counts(const Circuit& circuit, std::span<const double> inputs,
                                                   const SampleOptions& options) {
  if (options.shots < 1 || options.shots > kMostShots)
    reject("shots is {}, but must be from 1 to {}", options.shots, kMostShots);
  require_states_fit(circuit.qubits, 1, options.precision);
  Circuit bound = add_gate_noise(bind_inputs(circuit, inputs), options.noise);
  measure_all_if_none(bound);

  const std::vector<bool> final = final_measurements(bound);
  std::map<int, Mask> qubit_of_bit;
  bool is_static = true;
  Pauli basis;
  for (std::size_t i = 0; i < final.size(); ++i) {
    const Event& event = bound.events[i];
    is_static = is_static && (final[i] || event.is_noise());
    if (!final[i] || event.bit < 0) continue;
    qubit_of_bit[event.bit] = event.qubits;
    basis.z |= event.qubits;
  }

  // A qubit that is measured again gives the same outcome, with a readout error of its own.
  std::vector<std::pair<int, Mask>> repeats;
  Mask seen = 0;
  for (const auto& [index, qubit] : qubit_of_bit) {
    if ((std::exchange(seen, seen | qubit) & qubit) != 0) repeats.emplace_back(index, qubit);
  }

  Random random(options.seed, Purpose::shots);
  std::map<std::string, std::uint64_t> counts;
  const auto tally_into = [&](const std::string& earlier_bits) -> Tally {
    return [&, bits = earlier_bits](Mask outcome, double count) mutable {
      misread(outcome, count, basis.z, options.noise.readout, random, [&](Mask read, double times) {
        for (const auto& [index, qubit] : qubit_of_bit) bits[index] = (read & qubit) != 0 ? '1' : '0';
        for (const auto& [index, qubit] : repeats) bits[index] = (outcome & qubit) != 0 ? '1' : '0';
        misread_bits(bits, static_cast<std::uint64_t>(times), repeats, options.noise.readout, random,
                     [&](const std::string& found, std::uint64_t shots) {
                       counts[counts_key(found, bound.registers)] += shots;
                     });
      });
    };
  };
  // A density matrix costs about as much as 2^qubits trajectories.
  if (is_static && options.noise.on_gates() && DensityMatrix::fits(bound.qubits) &&
      options.shots > bit(bound.qubits) / 8) {
    DensityMatrix density(bound);
    density.evolve({});

    density.sample(basis, options.shots, random, tally_into(std::string(bound.bits(), '0')));
    return counts;
  }
  follow_branches(
      bound, options.noise.readout, best_kernels(options.precision), options.shots, random,
      [&](Branch& branch) { branch.sample(basis, bound.qubits, random, tally_into(branch.bits)); });
  return counts;
}

void for_each_probability(const Circuit& circuit, std::span<const double> inputs, const Tally& tally) {
  Random unused(0, Purpose::shots);
  with_final_state(bind_inputs(circuit, inputs), [&](Branch& branch) {
    branch.sample({0, low_bits(circuit.qubits)}, circuit.qubits, unused, tally);
  });
}

std::vector<std::complex<double>> final_amplitudes(const Circuit& circuit, std::span<const double> inputs,
                                                   bool with_phase) {
  // The engine drops global phases. In |0>|0...0> + |1> U|0...0>, U's phase is a relative one.
  require_static(circuit);
  require_states_fit(circuit.qubits + (with_phase ? 1 : 0), 3, Precision::double_);
  Circuit controlled = bind_inputs(circuit, inputs);
  const Mask flag = with_phase ? bit(controlled.qubits++) : 0;
  controlled.events.clear();
  if (with_phase) {
    for (Operation& operation : controlled.operations) operation.controls |= flag;
    controlled.add("h", {circuit.qubits});
    std::ranges::rotate(controlled.operations, controlled.operations.end() - 1);
  }

  std::vector<std::complex<double>> state(bit(circuit.qubits));
  with_final_state(controlled, [&](Branch& branch) {
    branch.run_pending(controlled.qubits);
    const std::vector<std::complex<double>> stored = branch.state.amplitudes();
    // The frame holds only CX and Pauli gates, so up to one phase it takes |j> to +-|columns j ^ flips>.
    Mask flips = 0;
    Mask signs = 0;
    std::vector<Mask> columns(controlled.qubits);
    for (int q = 0; q < controlled.qubits; ++q) {
      const PhasedPauli z = branch.frame.image(Pauli::on('Z', q));
      flips |= z.phase == 0 ? 0 : bit(q);
      for (int j = 0; j < controlled.qubits; ++j) columns[j] |= (z.pauli.z & bit(j)) != 0 ? bit(q) : 0;
      signs |= branch.frame.image(Pauli::on('X', q)).phase == 0 ? 0 : bit(q);
    }
    const std::vector<Mask>& basis = branch.state.support().basis();
    std::complex<double> reference = 1;
    for (Mask i = 0; i < bit(static_cast<int>(basis.size())); ++i) {
      const Mask index = combine(columns, combine(basis, i)) ^ flips;
      const std::complex<double> amplitude = parity(index & signs) ? -stored[i] : stored[i];
      if (index == 0 && with_phase) reference = amplitude;
      if ((index & flag) == flag) state[index ^ flag] = amplitude;
    }
    for (std::complex<double>& amplitude : state) amplitude /= reference;
  });
  return state;
}

}  // namespace qnag
