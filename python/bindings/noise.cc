#include <mutex>

#include "bindings.h"
#include "qnag/base/files.h"
#include "qnag/lowering/noise_checks.h"
#include "qnag/stored/noise_file.h"

namespace qnag::python {

// A training loop sends the same text again and again, and a large device's takes milliseconds to read.
Noise noise_from(const std::string& text) {
  if (!text.starts_with('{')) return parse_rates(text);
  static std::mutex mutex;
  static std::pair<std::string, Noise> latest;
  const std::scoped_lock lock(mutex);
  if (text != latest.first) latest = {text, read_noise(text)};
  return latest.second;
}

void bind_noise(nb::module_& module) {
  nb::class_<Channel>(module, "Channel").def("__init__", [](Channel* channel, const ComplexArray& matrices) {
    std::vector<KrausOperator> operators;
    const std::size_t size = matrices.size() / matrices.shape(0);
    for (std::size_t first = 0; first < matrices.size(); first += size)
      operators.emplace_back(matrices.data() + first, matrices.data() + first + size);
    new (channel) Channel(from_kraus(operators));
  });
  module.attr("STORED_FORMAT") = kStoredFormat;
  module.attr("DEFAULT_SHOTS") = kDefaultShots;
  module.def("read_noise", [](const std::string& given) { return read_noise(given).text; });
  module.def("read_noise_file",
             [](const std::string& path) { return noise_from_json(read_json(path), path).text; });
  module.def("save_noise", [](const std::string& text, const std::string& path) {
    write_atomically(path, to_text(Json::parse(read_noise(text).text), true) + "\n");
  });
  module.def("noise_warnings", [](const Circuit& circuit, const std::string& noise, bool is_sampled) {
    return noise_warnings(circuit, noise_from(noise),
                          is_sampled ? FinalMeasurements::made : FinalMeasurements::ignored);
  });
}

}  // namespace qnag::python
