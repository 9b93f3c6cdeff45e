#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "qnag/learn/network_block.h"
#include "qnag/optimize/objective.h"
#include "qnag/simulate/simulation.h"

namespace qnag {

/// Shares blocks of rows among threads. Rows are cut into parts that depend on their number alone, and each
/// part has its own result, so neither threads nor ranks change a bit.
class NetworkRunner {
 public:
  /// `rows` is how many an evaluation usually has.
  NetworkRunner(Network network, const SimulatorOptions& simulator, std::size_t rows);
  NetworkRunner(const NetworkRunner&) = delete;

  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] const SimulatorOptions& simulator() const { return simulator_; }
  [[nodiscard]] const std::optional<Simulation>& simulation() const { return simulation_; }

  /// Circuits that a row runs on a device.
  [[nodiscard]] std::uint64_t circuits_for_gradient();
  [[nodiscard]] bool has_exact_value() const;

  /// A nominal cost of a row, in processor cycles, which is the same on every method and machine.
  [[nodiscard]] double row_cycles() const { return row_cycles_; }

  [[nodiscard]] std::size_t parts(std::size_t rows) const;

  /// Gets a block that is set up, the places in the list of the rows to load, and whether they end the part.
  using Work = std::function<void(NetworkBlock& block, std::size_t part, RowRange places, bool last)>;

  /// Runs `work` on each block of parts [first, end) of a list of `rows` rows, with the draw's shots.
  void for_each_block(std::span<const double> parameters, std::size_t rows, RowRange parts, const Draw& draw,
                      const Work& work);

 private:
  [[nodiscard]] std::size_t block_rows() const;
  std::vector<NetworkBlock>& blocks(bool sampled, std::size_t count);

  Network network_;
  SimulatorOptions simulator_;
  std::optional<Simulation> simulation_;
  double row_cycles_ = 0;
  std::optional<std::uint64_t> circuits_for_gradient_;
  std::vector<NetworkBlock> exact_blocks_;
  std::vector<NetworkBlock> sampled_blocks_;
};

}  // namespace qnag
