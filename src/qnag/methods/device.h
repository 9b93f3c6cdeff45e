#pragma once

#include <memory>
#include <optional>
#include <span>

#include "qnag/base/vectors.h"
#include "qnag/circuit/packed_pauli.h"
#include "qnag/engine/draws.h"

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

  /// The exact derivative of an expectation by each angle, if the device has a quicker way than shifts.
  [[nodiscard]] virtual std::optional<Vector> slopes(std::span<const double> /*angles*/,
                                                     const PauliSum& /*observable*/) const {
    return std::nullopt;
  }
};

template <class Derived>
class CopyableDevice : public Device {
 public:
  [[nodiscard]] std::unique_ptr<Device> copy() const final {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }

 private:
  CopyableDevice() = default;
  CopyableDevice(const CopyableDevice&) = default;
  friend Derived;
};

}  // namespace qnag
