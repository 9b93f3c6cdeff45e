#pragma once

// Going backward, a gate is needed unless it commutes with all that is needed after it. That is judged wire
// by wire, from the Pauli letters that occur there. Classical bits are wires too, and so is each condition's
// outcome, which the gates under it read.

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "qnag/circuit/observable.h"
#include "qnag/lowering/letters.h"

namespace qnag {

/// The gates and events that can change some Pauli products, or the measured bits.
struct Cone {
  struct Member {
    const Operation* gate = nullptr;  ///< one of these two is set
    const Event* event = nullptr;
    std::span<const Operation> written;  ///< the gate in the circuit, which has three for a spelled RZZ
    std::size_t ordinal = 0;             ///< how many operations and events come before it
    FewQubits event_qubits;              ///< those that matter
    bool is_unread = false;              ///< a measurement that matters only as it dephases its qubit
    int depth = 0;  ///< from the end. Gates of one depth commute, and the deeper come earlier
  };
  std::vector<Member> members;  ///< the last comes first
  int qubits = 0;
  bool has_conditions = false;
};

/// Finds many light cones in one circuit, each in a time that follows its own size. The circuit must outlive
/// it and its cones.
class ConeFinder {
 public:
  /// Final measurements count only with `reads_bits`.
  explicit ConeFinder(const Circuit& circuit, bool reads_bits = false);

  /// Of the products that have these factors, and with `reads_bits` of all bits. Nothing if it has more than
  /// `max_qubits`.
  std::optional<Cone> find(std::span<const PauliFactor> factors, int max_qubits = kMaxQubits);

 private:
  static constexpr std::int32_t kNone = -1;
  struct Link {
    QubitUse use;                  // on a classical wire, Z reads it and all letters write it
    std::int32_t earlier = kNone;  // the member before this one on that wire
  };
  // What the cone so far does on a wire. A run is the earliest gates on it, which commute there.
  struct Wire {
    Letters letters = 0;
    Letters run_letters = 0;
    int run_depth = 0;
    int depth_after_run = 0;
  };

  void link_gates(std::span<const Operation> operations, std::size_t first_ordinal);
  void link_event(const Event& event, std::size_t ordinal);
  void link(const Cone::Member& member);
  void reach(int wire, Letters letters);
  void reach_through(const Event& noise);
  Cone::Member take(Cone::Member member, std::span<const Link> links);

  int qubits_;
  int bits_;
  bool reads_bits_;
  std::vector<int> condition_wires_;   // by ordinal: the one that it is under, or kNone. It may be empty
  std::vector<Cone::Member> members_;  // the last comes first
  std::deque<Operation> respelled_;
  std::vector<std::int32_t> always_needed_;
  std::vector<QubitUse> uses_;  // of the member that is being linked
  std::vector<Link> links_;
  std::vector<std::size_t> link_ends_ = {0};
  std::vector<std::int32_t> last_member_;  // these three are by wire
  std::vector<std::size_t> earliest_link_;
  std::vector<Wire> wires_;
  std::vector<int> reached_;  // these two are of the present search
  int reached_qubits_ = 0;
};

/// Whether each term's own cone has at most so many qubits.
bool has_cones_within(const Circuit& circuit, const Observable& observable, int max_qubits);

/// Appends the cone's gates and events as they were written. Unless it `keeps_bits`, an unread measurement
/// becomes a channel, so that it cannot pass for a final one.
void append_cone(const Cone& cone, bool keeps_bits, Circuit& circuit);

}  // namespace qnag
