// A matrix mixes the amplitudes of each group, in which only its own qubits differ. A few groups at a time
// are copied out, one to a lane.

#include "qnag/base/threads.h"
#include "qnag/methods/state_vector/transforms/transforms.h"

namespace qnag {
namespace {

// The groups that one matrix acts on: those of one row, or of all rows.
class Groups {
 public:
  Groups(const TransformRun& run, std::size_t lane) : rows_(run.rows), negations_(run.stage.negations) {
    for (int i = 0; rows_.rows_in_lanes && run.array.row_stride == 0 && i < rows_.lane_bits; ++i)
      directions_.push_back(bit(i));
    for (const Mask group : run.stage.groups) directions_.push_back(rows_.place(group));
    const auto in_lanes = std::min<std::size_t>(directions_.size(), rows_.lane_bits);
    for_each_combination(std::span(directions_).first(in_lanes), 0,
                         [&](Mask, Mask at) { lanes_.push_back(at); });
    directions_.erase(directions_.begin(), directions_.begin() + static_cast<std::ptrdiff_t>(in_lanes));
    for_each_combination(run.stage.flips, run.stage.origin,
                         [&](Mask, Mask index) { members_.push_back(rows_.place(index) + lane); });
  }

  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] Vector buffer() const { return Vector(2 * rows_.lanes() * size()); }

  // Calls `work(place of the first group, two buffers)` for each set of groups.
  template <class Work>
  void for_each(bool may_share, const Work& work) const {
    constexpr int kMinPartBits = 11;
    const int spare_bits = static_cast<int>(directions_.size() + std::bit_width(size())) - kMinPartBits;
    const auto part_bits =
        static_cast<std::size_t>(std::clamp<int>(spare_bits, 0, std::min<int>(6, std::ssize(directions_))));
    const std::size_t inner = directions_.size() - part_bits;
    parallel_for_if(may_share && part_bits > 0, bit(static_cast<int>(part_bits)), [&](std::size_t part, int) {
      Vector given = buffer();
      Vector product = buffer();
      for_each_combination(std::span(directions_).first(inner), combine(directions_, part << inner),
                           [&](Mask, Mask first) { work(first, given.data(), product.data()); });
    });
  }

  void gather(const double* state, std::size_t first, double* entries) const {
    visit(first, [=](std::size_t stored, std::size_t copied, double sign) {
      entries[copied] = sign * state[stored];
    });
  }
  void scatter(const double* entries, std::size_t first, double* state) const {
    visit(first, [=](std::size_t stored, std::size_t copied, double sign) {
      state[stored] = sign * entries[copied];
    });
  }

 private:
  template <class Copy>
  void visit(std::size_t first, const Copy& copy) const {
    const std::size_t lanes = rows_.lanes();
    for (std::size_t member = 0; member < members_.size(); ++member) {
      const double sign = parity(member & negations_) ? -1 : 1;
      const std::size_t at = first ^ members_[member];
      for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
        copy(at ^ lanes_[lane], 2 * lanes * member + lane, sign);
        copy((at ^ lanes_[lane]) + lanes, 2 * lanes * member + lanes + lane, sign);
      }
    }
  }

  StoredRows rows_;
  Mask negations_;
  std::vector<Mask> directions_;  // these three are places
  std::vector<Mask> lanes_;
  std::vector<Mask> members_;
};

std::size_t matrix_count(const TransformRun& run) { return run.array.row_stride == 0 ? 1 : run.rows.count; }

void multiply(const TransformRun& run, const Kernels& kernels, bool by_adjoint, double* state) {
  for (std::size_t lane = 0; lane < matrix_count(run); ++lane) {
    const Groups groups(run, lane);
    groups.for_each(true, [&](std::size_t first, double* given, double* product) {
      groups.gather(state, first, given);
      kernels.multiply(run.array.entries + run.array_offset(lane), groups.size(), by_adjoint, given, product);
      groups.scatter(product, first, state);
    });
  }
}

// The gradient is 2 |lambda><psi|, with lambda from after the matrix and psi from before it.
void add_gradient(const TransformRun& run, const Kernels& kernels) {
  for (std::size_t lane = 0; lane < matrix_count(run); ++lane) {
    const Groups groups(run, lane);
    groups.for_each(false, [&](std::size_t first, double* lambda, double* psi) {
      groups.gather(run.rows.lambda, first, lambda);
      groups.gather(run.rows.psi, first, psi);
      kernels.add_outer_product(lambda, psi, groups.size(), run.array.gradient + run.array_offset(lane));
    });
  }
}

}  // namespace

void matrix_forward(const TransformRun& run, const Kernels& kernels) {
  multiply(run, kernels, false, run.rows.psi);
}

void matrix_backward(const TransformRun& run, const Kernels& kernels, const double* before) {
  if (before == nullptr) {
    multiply(run, kernels, true, run.rows.psi);
  } else {
    std::copy_n(before, run.rows.doubles(run.stage.bits_after), run.rows.psi);
  }
  if (run.array.gradient != nullptr) add_gradient(run, kernels);
  multiply(run, kernels, true, run.rows.lambda);
}

}  // namespace qnag
