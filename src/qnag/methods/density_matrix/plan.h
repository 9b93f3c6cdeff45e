#pragma once

// The state is Tr(rho P) for Pauli products P: real numbers, with an axis of four letters for each qubit. A
// qubit has no axis before its first step, and after its last only the letters that will be read. Each record
// of bits that still matter has such a tensor, whose trace is its probability.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "qnag/circuit/observable.h"
#include "qnag/methods/mixed/kernels.h"
#include "qnag/methods/mixed/steps.h"

namespace qnag {

constexpr int kMaxDensityQubits = 12;

namespace density {

/// For each qubit, bit d is set if the letter with digit d is read there.
using ReadLetters = std::vector<std::uint8_t>;

/// From the tensor of one record to that of another.
struct Route {
  enum class Action : std::uint8_t { skip, run, report_zero, report_one };
  Action action = Action::run;
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  bool is_first_from = true;
  bool is_first_to = true;
};

struct Stage {
  std::size_t step = 0;
  mixed::Contraction contraction;

  /// How the contraction's matrix comes from the step's. An input is the sum of its column plus each of the
  /// `fresh_columns`, since a qubit that begins here has 1 for I and for Z.
  std::array<std::uint8_t, mixed::kMaxEntries> rows{};
  std::array<std::uint8_t, mixed::kMaxEntries> columns{};
  std::vector<std::uint8_t> fresh_columns = {0};

  ReadoutError readout_error;
  std::vector<Route> routes;
  std::size_t size_after = 0;  ///< of all records together
};

class Plan {
 public:
  /// Unless it `keeps_bits`, records are merged as soon as no condition can tell them apart.
  Plan(const mixed::Schedule& schedule, ReadLetters read, bool keeps_bits);

  /// Where a record's final tensor has this letter of this qubit, which must be among those read.
  [[nodiscard]] std::size_t offset_of(int qubit, char letter) const;
  [[nodiscard]] std::size_t place_of(const PauliProduct& product) const;
  [[nodiscard]] std::size_t final_size() const { return bit(layout_.bits()); }

  std::optional<std::string> why_too_large;  ///< then the rest is unfinished
  std::vector<Stage> stages;
  std::vector<mixed::Record> records;  ///< at the end
  std::size_t largest = 1;             ///< of the sizes after a stage
  double total = 0;                    ///< of them all
  double numbers = 0;                  ///< that going forward reads; those of a wide stage count twice

 private:
  Stage stage_for(const mixed::Step& step);
  void add_routes(const mixed::Step& step, Stage& stage);

  ReadLetters read_;
  mixed::Layout layout_;
};

}  // namespace density
}  // namespace qnag
