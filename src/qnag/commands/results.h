#pragma once

// What the commands that optimize nothing give. Each field is the key of that name (docs/commands.md).

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "qnag/report/result.h"

namespace qnag {

struct EvalResult {
  std::string method;
  double value = 0;
  std::optional<NamedValues> gradient;
  std::optional<ShotsTaken> shots;
  Vector gradient_std_error;  ///< with shots
};

struct SampleResult {
  std::string method;
  std::uint64_t shots = 0;
  std::map<std::string, std::uint64_t> counts;
};

/// A number for each name and each row of a table, row by row.
struct NamedColumns {
  std::vector<std::string> names;
  Vector values;
};

struct PredictResult {
  Vector predictions;          ///< for a classifier, the places of classes
  NamedColumns probabilities;  ///< named by the classes
  NamedColumns readouts;
  NamedColumns circuit_inputs;
  std::string method;  ///< empty for a model with no circuit
  std::size_t filled_cells = 0;
  std::size_t unseen_cells = 0;
  std::size_t clipped_rows = 0;
};

struct DevicesResult {
  struct Device {
    std::string device;
    std::string name;
    std::string runtime;
    bool is_gpu = false;
    double memory_bytes = 0;
  };
  std::vector<Device> devices;      ///< the CPU first
  std::vector<std::string> absent;  ///< why a runtime has none
};

}  // namespace qnag
