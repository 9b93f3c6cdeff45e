#include "qnag/methods/device.h"

#include <utility>

#include "qnag/base/error.h"

namespace qnag {
namespace {

struct NamedQubits {
  Mask by_any = 0;
  std::vector<Mask> by_term;
};

class DeviceMeter final : public Meter {
 public:
  DeviceMeter(std::unique_ptr<Device> device, std::vector<NamedQubits> groups, ReadoutErrors readout_errors)
      : device_(std::move(device)), groups_(std::move(groups)), readout_errors_(std::move(readout_errors)) {}

  [[nodiscard]] std::unique_ptr<Meter> copy() const override {
    return std::make_unique<DeviceMeter>(device_->copy(), groups_, readout_errors_);
  }
  [[nodiscard]] double bytes() const override { return device_->bytes(); }
  void prepare(std::span<const double> angles) override { device_->prepare(angles); }

  void measure(std::size_t group, std::span<const TermShare> shares, std::uint64_t shots, Random& random,
               ShotSums& sums) override {
    const NamedQubits& named = groups_[group];
    if (shots == 0)
      return device_->measure(group, 0, random, [&](Mask outcome, double probability) {
        add_mean(named, shares, outcome, probability, sums);
      });
    const Tally add = [&](Mask outcome, double count) {
      sums.add_shots(shares, [&](std::size_t term) { return parity(outcome & named.by_term[term]); }, count);
    };
    const Tally add_misread = [&](Mask outcome, double count) {
      misread(outcome, count, named.by_any, readout_errors_, random, add);
    };
    device_->measure(group, shots, random, readout_errors_.any() ? add_misread : add);
  }

 private:
  // What an outcome is read as, on average.
  void add_mean(const NamedQubits& named, std::span<const TermShare> shares, Mask outcome, double probability,
                ShotSums& sums) const {
    std::vector<TermShare> as_read(shares.begin(), shares.end());
    for (std::size_t term = 0; term < shares.size(); ++term) {
      for_each_bit(named.by_term[term], [&](int qubit) {
        as_read[term].weight *= 1 - 2 * readout_errors_[qubit].of((outcome & bit(qubit)) != 0);
      });
    }
    sums.add_shots(
        as_read, [&](std::size_t term) { return parity(outcome & named.by_term[term]); }, probability);
  }

  std::unique_ptr<Device> device_;
  std::vector<NamedQubits> groups_;
  ReadoutErrors readout_errors_;
};

}  // namespace

std::unique_ptr<Meter> device_meter(const Experiment& experiment, const MakeDevice& make_device) {
  const Circuit& circuit = experiment.circuit;
  if (circuit.qubits > kMaxPackedQubits)
    reject(
        "with this method, shots of an expectation need the whole state, and {} depends on {} qubits; leave "
        "the shots out for its exact value",
        circuit.source, circuit.qubits);
  std::vector<Pauli> bases;
  std::vector<NamedQubits> groups;
  for (const TermGroup& group : experiment.groups) {
    Pauli& basis = bases.emplace_back();
    for (int qubit = 0; qubit < circuit.qubits; ++qubit) basis = basis ^ Pauli::on(group.basis[qubit], qubit);
    NamedQubits& named = groups.emplace_back(NamedQubits{basis.x | basis.z});
    for (const PauliProduct& term : group.terms) {
      Mask& qubits = named.by_term.emplace_back();
      for (const PauliFactor& factor : term.factors) qubits |= bit(factor.qubit);
    }
  }
  std::unique_ptr<Device> device = make_device(bases);
  return device
             ? std::make_unique<DeviceMeter>(std::move(device), std::move(groups), experiment.readout_errors)
             : nullptr;
}

}  // namespace qnag
