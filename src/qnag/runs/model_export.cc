#include "qnag/runs/model_export.h"

#include <fmt/format.h>

#include "qnag/base/json.h"
#include "qnag/qasm/qasm.h"

namespace qnag {
namespace {

// A user's text, as a JSON string in ASCII: no character of it can end a comment.
std::string as_string(const std::string& text) {
  return Json(text).dump(-1, ' ', true, Json::error_handler_t::replace);
}

// The head's output, as a sum over the readouts.
std::string output_formula(const Model& model, std::size_t output) {
  const Network& network = model.network;
  const std::span head = std::span(model.parameters).subspan(network.head_offset());
  std::string text =
      fmt::format("{}", model.target_mean + model.target_scale * head[network.head().weights() + output]);
  for (std::size_t i = 0; i < network.readouts.size(); ++i) {
    const double weight = model.target_scale * head[i * network.outputs + output];
    text += fmt::format(" {} {} * <{}>", weight < 0 ? '-' : '+', std::abs(weight),
                        print_pauli(network.readouts[i].terms[0].pauli));
  }
  return text;
}

std::string instructions(const Model& model) {
  std::string text = fmt::format(
      "// A model of {}, trained by qnag.\n"
      "//\n"
      "// 1. Bind the inputs to a row of `qnag predict MODEL TABLE --circuit-inputs`, which has a column for "
      "each.\n"
      "//    They are the raw features, with gaps filled, dates as days since 1970, categories as 0 or 1, "
      "and rows\n"
      "//    beyond the training range drawn back into it. Unguarded, such a row can come out as anything.\n"
      "// 2. Measure every qubit, and take the readouts: <Z0> is P(q[0] is 0) - P(q[0] is 1), and <Z0 Z1> "
      "is\n"
      "//    P(they agree) - P(they differ). `qnag predict --readouts` gives the same numbers{}.\n",
      as_string(model.label),
      model.simulator.noise.any()
          ? " under the noise that\n//    the model was trained with, which this file does not hold"
          : "");
  if (model.classes.empty())
    return text + fmt::format("// 3. The prediction is\n//    {}\n", output_formula(model, 0));
  text +=
      "// 3. The class is the one with the highest score, and the probabilities are the softmax of the "
      "scores.\n";
  for (std::size_t k = 0; k < model.classes.size(); ++k)
    text += fmt::format("//    {}: {}\n", as_string(model.classes[k]), output_formula(model, k));
  return text;
}

}  // namespace

std::string export_model(const Model& model) {
  std::string qasm = write_qasm(circuit_of_raw_features(model));
  return qasm.insert(qasm.find('\n') + 1,
                     instructions(model));  // the version stays first, as some readers need
}

}  // namespace qnag
