#pragma once

#include <memory>
#include <span>
#include <vector>

#include "qnag/engine/kernels/kernels.h"
#include "qnag/engine/sampling/density_matrix.h"

namespace qnag {

/// Runs one circuit as hardware would: prepares its state, and measures it in one of a few bases.
/// The circuit's angles are constants or inputs (`separate_angles`).
class Device {
 public:
  virtual ~Device() = default;

  /// A device for another thread.
  [[nodiscard]] virtual std::unique_ptr<Device> copy() const = 0;

  virtual void prepare(std::span<const double> angles) = 0;

  /// Bit q of an outcome is qubit q's. No shots give probabilities, except on trajectories.
  virtual void measure(std::size_t basis, std::uint64_t shots, Random& random, const Tally& tally) = 0;

  /// The memory that a copy takes.
  [[nodiscard]] virtual double bytes() const = 0;

  /// The prepared state, if it is a density matrix.
  [[nodiscard]] virtual const DensityMatrix* density() const { return nullptr; }
};

/// A state vector without noise; with it, a density matrix if that fits, and otherwise trajectories.
std::unique_ptr<Device> make_device(const Circuit& circuit, const std::vector<Pauli>& bases,
                                    Precision precision);

}  // namespace qnag
