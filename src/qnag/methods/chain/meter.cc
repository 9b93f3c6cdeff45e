#include "qnag/methods/chain/meter.h"

#include <algorithm>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/circuit/decompose.h"
#include "qnag/methods/angle_map.h"
#include "qnag/methods/chain/sampling.h"

namespace qnag::chain {
namespace {

// An experiment in the order of its line.
struct Arranged {
  struct Group {
    std::string basis;
    std::vector<int> named_sites;
    std::vector<std::vector<int>> sites_of_terms;
  };

  explicit Arranged(const Experiment& experiment) {
    const Circuit circuit = as_narrow_gates(experiment.circuit);
    TensorNetwork network = network_of(circuit, circuit.operations);
    const Line line = find_line(network);
    if (const int widest = std::ranges::max(line.cuts); widest > kMaxBonds)
      reject(
          "with shots, {} has {} two-qubit gates across a cut, but a chain takes at most {}; leave the shots "
          "out for the exact value",
          circuit.source, widest, kMaxBonds);
    sites = sites_of(network, line);
    angles = AngleMap(circuit, network.angles, 0);
    for (const int qubit : line.qubits)
      readout_errors.set(line.place_of[qubit], experiment.readout_errors[qubit]);
    for (const TermGroup& written : experiment.groups) {
      Group& group = groups.emplace_back();
      for (const int qubit : line.qubits) {
        if (written.basis[qubit] != 'I') group.named_sites.push_back(line.place_of[qubit]);
        group.basis += written.basis[qubit];
      }
      for (const PauliProduct& term : written.terms) {
        std::vector<int>& own = group.sites_of_terms.emplace_back();
        for (const PauliFactor& factor : term.factors) own.push_back(line.place_of[factor.qubit]);
      }
    }
  }

  ReadoutErrors readout_errors;  // by site
  std::vector<Site> sites;
  AngleMap angles;
  std::vector<Group> groups;
};

class ChainMeter final : public Meter {
 public:
  explicit ChainMeter(std::shared_ptr<const Arranged> arranged)
      : arranged_(std::move(arranged)), sampler_(arranged_->sites) {}

  [[nodiscard]] std::unique_ptr<Meter> copy() const override {
    return std::make_unique<ChainMeter>(arranged_);
  }

  [[nodiscard]] double bytes() const override {
    std::size_t pairs = 0;
    for (const Site& site : arranged_->sites)
      pairs += 2 * site.settings() + site.right.size() * site.right.size();
    return static_cast<double>(pairs * sizeof(Pair));
  }

  void prepare(std::span<const double> inputs) override {
    Vector angles;
    arranged_->angles.find_bases(inputs, angles);
    sampler_.prepare(angles);
  }

  void measure(std::size_t number, std::span<const TermShare> shares, std::uint64_t shots, Random& random,
               ShotSums& sums) override {
    if (shots == 0) throw Error("a chain's shots have no exact mean; its evaluator has");
    const Arranged::Group& group = arranged_->groups[number];
    const CountBits add = [&](const std::string& bits, std::uint64_t count) {
      const auto is_odd = [&](std::size_t term) {
        return std::ranges::count_if(group.sites_of_terms[term],
                                     [&](int site) { return bits[site] == '1'; }) %
                   2 ==
               1;
      };
      sums.add_shots(shares, is_odd, static_cast<double>(count));
    };
    sampler_.sample(group.basis, shots, random, [&](const std::string& bits, std::uint64_t count) {
      misread_bits(bits, count, group.named_sites, arranged_->readout_errors, random, add);
    });
  }

 private:
  std::shared_ptr<const Arranged> arranged_;
  Sampler sampler_;
};

}  // namespace

std::unique_ptr<Meter> make_meter(const SharedExperiment& experiment) {
  return std::make_unique<ChainMeter>(std::make_shared<const Arranged>(*experiment));
}

}  // namespace qnag::chain
