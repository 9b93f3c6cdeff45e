#include "qnag/methods/device.h"

#include <utility>

#include "qnag/base/error.h"
#include "qnag/circuit/noise.h"

namespace qnag {
namespace {

struct NamedQubits {
  Mask by_any = 0;
  std::vector<Mask> by_term;
};

class DeviceMeter final : public Meter {
 public:
  DeviceMeter(std::unique_ptr<Device> device, std::vector<NamedQubits> groups, double readout_error)
      : device_(std::move(device)), groups_(std::move(groups)), readout_error_(readout_error) {}

  [[nodiscard]] std::unique_ptr<Meter> copy() const override {
    return std::make_unique<DeviceMeter>(device_->copy(), groups_, readout_error_);
  }
  [[nodiscard]] double bytes() const override { return device_->bytes(); }
  void prepare(std::span<const double> angles) override { device_->prepare(angles); }

  void measure(std::size_t group, std::span<const TermShare> shares, std::uint64_t shots, Random& random,
               ShotSums& sums) override {
    const NamedQubits& named = groups_[group];
    std::vector<TermShare> misread_shares;
    if (shots == 0) {
      for (const TermShare& share : shares)
        misread_shares.push_back(
            {share.output, share.weight * readout_factor(std::popcount(named.by_term[misread_shares.size()]),
                                                         readout_error_)});
      shares = misread_shares;
    }
    const Tally add = [&](Mask outcome, double count) {
      sums.add_shots(shares, [&](std::size_t term) { return parity(outcome & named.by_term[term]); }, count);
    };
    const Tally add_misread = [&](Mask outcome, double count) {
      misread(outcome, count, named.by_any, readout_error_, random, add);
    };
    device_->measure(group, shots, random, shots == 0 || readout_error_ == 0 ? add : add_misread);
  }

 private:
  std::unique_ptr<Device> device_;
  std::vector<NamedQubits> groups_;
  double readout_error_;
};

}  // namespace

std::unique_ptr<Meter> device_meter(const Experiment& experiment, const MakeDevice& make_device) {
  const Circuit& circuit = experiment.circuit;
  if (circuit.qubits > kMostPackedQubits)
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
  return std::make_unique<DeviceMeter>(make_device(bases), std::move(groups), experiment.readout_error);
}

}  // namespace qnag
