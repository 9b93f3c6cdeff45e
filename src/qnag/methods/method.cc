#include "qnag/methods/method.h"

#include "qnag/circuit/noise.h"

namespace qnag {

std::vector<PauliSum> misread_readouts(const CircuitTask& task) {
  std::vector<PauliSum> readouts;
  for (const Observable& readout : task.expectations()->readouts)
    readouts.push_back(as_misread(pack(readout), task.readout_error));
  return readouts;
}

}  // namespace qnag
