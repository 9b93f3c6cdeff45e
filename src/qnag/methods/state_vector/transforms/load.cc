// The loaded qubits are new to the support, so they are the top bits of a stored index, and the state becomes
// a product: psi[top, rest] = loaded[top] psi[rest].

#include "qnag/base/error.h"
#include "qnag/methods/state_vector/transforms/transforms.h"

namespace qnag {
namespace {

// One row's amplitudes, from entries or from angles.
class Loaded {
 public:
  Loaded(const TransformRun& run, std::size_t lane) {
    const std::size_t size = run.stage.transform->entry_count();
    if (run.angles.empty()) {
      amplitudes_ = {run.array.entries + run.array_offset(lane), size};
      return;
    }
    const std::span<const double> angles = run.angles.subspan(lane * size, size);
    length_ = norm(angles);
    if (length_ == 0) reject("the amplitudes of a loaded state are all 0");
    for (const double angle : angles) normalized_.emplace_back(angle / length_);
    amplitudes_ = normalized_;
  }

  [[nodiscard]] std::span<const Amplitude> amplitudes() const { return amplitudes_; }

  // Through a = x / |x|.
  void add_angle_gradients(const Amplitudes& by_amplitude, std::span<double> by_angle) const {
    double along = 0;
    for (std::size_t i = 0; i < by_angle.size(); ++i) along += by_amplitude[i].real() * normalized_[i].real();
    for (std::size_t i = 0; i < by_angle.size(); ++i)
      by_angle[i] += (by_amplitude[i].real() - along * normalized_[i].real()) / length_;
  }

 private:
  std::span<const Amplitude> amplitudes_;
  Amplitudes normalized_;
  double length_ = 1;
};

// Adds to `gradient` unless that is null.
void unload(const TransformRun& run, std::size_t lane, std::span<const Amplitude> loaded,
            Amplitude* gradient) {
  const StoredRows rows = run.rows;
  const int shift = run.stage.bits_before;
  double squares = 0;
  for (const Amplitude amplitude : loaded) squares += std::norm(amplitude);
  for (Mask rest = 0; rest < bit(shift); ++rest) {
    const auto place = [&](Mask top) { return rows.place(top << shift | rest) + lane; };
    Amplitude psi = 0;
    Amplitude lambda = 0;
    for (Mask top = 0; top < loaded.size(); ++top) {
      psi += std::conj(loaded[top]) * rows.get(rows.psi, place(top));
      lambda += std::conj(loaded[top]) * rows.get(rows.lambda, place(top));
    }
    if (squares > 0) psi /= squares;
    for (Mask top = 0; gradient != nullptr && top < loaded.size(); ++top)
      gradient[top] += 2.0 * std::conj(psi) * rows.get(rows.lambda, place(top));
    rows.set(rows.psi, place(0), psi);
    rows.set(rows.lambda, place(0), lambda);
  }
}

}  // namespace

void load_forward(const TransformRun& run) {
  const StoredRows rows = run.rows;
  const int shift = run.stage.bits_before;
  for (std::size_t lane = 0; lane < rows.count; ++lane) {
    const Loaded loaded(run, lane);
    const std::span<const Amplitude> amplitudes = loaded.amplitudes();
    for (Mask top = amplitudes.size(); top-- > 0;) {
      for (Mask rest = 0; rest < bit(shift); ++rest) {
        rows.set(rows.psi, rows.place(top << shift | rest) + lane,
                 amplitudes[top] * rows.get(rows.psi, rows.place(rest) + lane));
      }
    }
  }
}

void load_backward(const TransformRun& run) {
  for (std::size_t lane = 0; lane < run.rows.count; ++lane) {
    const Loaded loaded(run, lane);
    if (run.angles.empty()) {
      Amplitude* const gradient = run.array.gradient;
      unload(run, lane, loaded.amplitudes(),
             gradient == nullptr ? nullptr : gradient + run.array_offset(lane));
      continue;
    }
    Amplitudes gradient(loaded.amplitudes().size());
    unload(run, lane, loaded.amplitudes(), gradient.data());
    loaded.add_angle_gradients(gradient,
                               run.angle_gradients.subspan(lane * gradient.size(), gradient.size()));
  }
}

}  // namespace qnag
