#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "qnag/base/random.h"
#include "qnag/base/vectors.h"
#include "qnag/circuit/observable.h"
#include "qnag/numerics/block_math.h"

namespace qnag {

enum class Loss : std::uint8_t {
  cross_entropy,   ///< of the softmax of the outputs, averaged over rows
  squared_error,   ///< between the one output and the target, averaged over rows
  one_hot_squares  ///< between the outputs and the one-hot class, summed over rows
};

/// The loss adds (columns * sum over features j of (sqrt(|w_j|^2 + 0.01) - 0.1) + encoder * |w|^2 / 2 +
/// head * |head's weights|^2 / 2) / rows, where w_j is feature j's weights in the encoder. The first term
/// drops a useless column whole.
struct Penalty {
  double columns = 0;
  double encoder = 0;
  double head = 0;
};

/// Every model that `train` makes: features -> encoder -> circuit -> readouts -> head -> outputs.
/// Without an encoder the features are the circuit's row inputs. Without a circuit, tanh of the encoder's
/// outputs feeds the head, and without either the features do.
/// The parameters are the encoder's, then the circuit's other inputs, then the head's.
struct Network {
  std::size_t features = 0;
  bool has_encoder = false;
  std::optional<Circuit> circuit;
  std::size_t row_inputs = 0;
  std::vector<Observable> readouts;
  std::size_t outputs = 0;
  bool has_bias = true;
  Loss loss = Loss::cross_entropy;
  Penalty penalty;
  Penalty warm_up_penalty;

  [[nodiscard]] Linear encoder() const { return {features, has_encoder ? row_inputs : 0}; }
  [[nodiscard]] std::size_t circuit_parameters() const {
    return circuit ? circuit->inputs.size() - row_inputs : 0;
  }
  [[nodiscard]] Linear head() const {
    return {circuit ? readouts.size() : has_encoder ? row_inputs : features, outputs, has_bias};
  }
  [[nodiscard]] std::size_t head_offset() const { return encoder().size() + circuit_parameters(); }
  [[nodiscard]] std::size_t size() const { return head_offset() + head().size(); }
};

/// What is to be predicted: one of some classes, or with none, a number.
struct Task {
  std::size_t features = 0;
  std::size_t classes = 0;
};

/// The default model. Qubits and readouts grow with the classes unless they are given.
Network quantum_network(const Task& task, std::optional<int> qubits, std::optional<int> layers);

/// The circuit's first `task.features` inputs take the features.
Network circuit_network(const Task& task, Circuit circuit);

/// One layer of tanh units, with as nearly as possible the parameters of `other`.
Network classical_network_like(const Network& other);

/// Logistic or linear regression.
Network linear_network(const Task& task);

/// X W with no bias, fitted to one-hot classes by the summed squared error.
Network least_squares_network(const Task& task);

/// `width` scales the encoder's weights. A wide start reaches targets that vary quickly.
Vector random_parameters(const Network& network, Random& random, double width = 1);

/// The penalty of this strength, for a network with an encoder or a circuit.
Penalty penalty_of(const Network& network, double strength);

/// The circuit with the inputs that match `patterns` (shell patterns, with commas between) moved to the
/// front.
struct FeatureInputs {
  Circuit circuit;
  std::size_t count = 0;
};
FeatureInputs put_feature_inputs_first(const Circuit& circuit, const std::string& patterns);

}  // namespace qnag
