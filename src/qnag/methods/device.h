#pragma once

#include <memory>

#include <span>

#include "qnag/base/vectors.h"
#include "qnag/methods/draws.h"
#include "qnag/methods/meter.h"
#include "qnag/pauli/packed_pauli.h"

namespace qnag {

/// Prepares a whole state, of few enough qubits for a mask, and measures it in one of a few bases.
/// The circuit's angles are constants or inputs (`separate_angles`).
class Device {
 public:
  virtual ~Device() = default;

  /// A device for another thread.
  [[nodiscard]] virtual std::unique_ptr<Device> copy() const = 0;

  virtual void prepare(std::span<const double> angles) = 0;

  /// Bit q of an outcome is qubit q's. No shots give probabilities.
  virtual void measure(std::size_t basis, std::uint64_t shots, Random& random, const Tally& tally) = 0;

  /// The memory that a copy takes.
  [[nodiscard]] virtual double bytes() const = 0;
};

using MakeDevice = std::function<std::unique_ptr<Device>(const std::vector<Pauli>& bases)>;

/// Reads the terms from the outcomes of a device for the experiment's circuit. Null if no device is made.
std::unique_ptr<Meter> device_meter(const Experiment& experiment, const MakeDevice& make_device);

}  // namespace qnag
