#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "qnag/circuit/observable.h"
#include "qnag/lowering/letters.h"

namespace qnag {

/// The gates and the noise that can change some Pauli products.
struct Cone {
  struct Member {
    const Operation* gate = nullptr;  ///< or else it is noise, of which only these qubits matter
    const Event* noise = nullptr;
    FewQubits noisy_qubits;

    int depth = 0;  ///< from the end. Gates of one depth commute, and the deeper come earlier
  };
  std::vector<Member> members;
  int qubits = 0;
};

/// Finds many light cones in a static circuit with no transforms and no trained noise, each in a time that
/// follows its own size. The circuit must outlive it.
class ConeFinder {
 public:
  explicit ConeFinder(const Circuit& circuit);

  /// Of the products that have these factors. Nothing if it has more than `most_qubits`.
  std::optional<Cone> find(std::span<const PauliFactor> factors, int most_qubits);

 private:
  static constexpr std::int32_t kNone = -1;
  struct Link {
    QubitUse use;
    std::int32_t earlier_gate = kNone;  // on that qubit
  };
  // What the cone so far does on a qubit. A run is the earliest gates on it, which commute there.
  struct Wire {
    Letters letters = 0;
    Letters run_letters = 0;
    int run_depth = 0;
    int depth_after_run = 0;
  };

  void link(const Cone::Member& member, std::span<const QubitUse> uses,
            std::vector<std::size_t>& latest_link);
  void reach_through(const Event& noise, std::vector<int>& reached);
  Cone::Member take(Cone::Member member, std::span<const Link> links);

  std::vector<Cone::Member> gates_;  // the last comes first
  std::deque<Operation> respelled_;
  std::vector<Link> links_;
  std::vector<std::size_t> link_ends_ = {0};
  std::vector<std::int32_t> last_gate_;  // on each qubit
  std::vector<Wire> wires_;
};

}  // namespace qnag
