#include "qnag/simulate/recombination.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace qnag {
namespace {

void mix(const Recombination::Mixing& mixing, bool is_transposed, Vector& numbers) {
  auto [a, b, c, d] = mixing.matrix;
  if (is_transposed) std::swap(b, c);
  const Mask one = bit(mixing.bit);
  for (Mask zero = 0; zero < mixing.count; zero = ((zero | one) + 1) & ~one) {
    double& u = numbers[mixing.first + zero];
    double& v = numbers[mixing.first + (zero | one)];
    std::tie(u, v) = std::pair(a * u + b * v, c * u + d * v);
  }
}

class RecombinedEvaluator final : public BlockEvaluator {
 public:
  RecombinedEvaluator(std::unique_ptr<BlockEvaluator> other, const Recombination& map)
      : BlockEvaluator(map.row_inputs, map.wanted.readouts), other_(std::move(other)), map_(map) {}

  void set_parameters(std::span<const double> parameters) override { other_->set_parameters(parameters); }
  void share_with(Team& team) override { other_->share_with(team); }
  void take_parameter_gradient(std::span<double> gradient) override {
    other_->take_parameter_gradient(gradient);
  }

  void evaluate(std::size_t rows) override {
    std::ranges::copy(sources_, other_->inputs());
    values_.assign(rows * map_.other.width, 0);
    cotangents_of_other_.assign(values_.size(), 0);
    other_->set_call_data({call_.arrays, values_.data() + map_.other.readouts,
                           cotangents_of_other_.data() + map_.other.readouts, map_.other.width,
                           call_.first_row});
    other_->evaluate(rows);
    for (std::size_t row = 0; row < rows; ++row) map_row(row);
  }

  // The cotangents may depend on the values, and outputs are read with their cotangents, so it goes forward
  // twice.
  void differentiate(std::size_t rows, const SetCotangents& set_cotangents) override {
    evaluate(rows);
    set_cotangents(0, rows);
    for (std::size_t row = 0; row < rows; ++row) map_row_back(row);
    other_->differentiate(rows, [](std::size_t, std::size_t) {});
    std::copy_n(other_->input_gradients(), source_gradients_.size(), source_gradients_.begin());
  }

 private:
  void map_row(std::size_t row) {
    const std::span own = std::span(values_).subspan(row * map_.other.width, map_.other.width);
    for (std::size_t i = 0; i < map_.other.readouts; ++i) own[i] = other_->readouts()[i * kBlockRows + row];
    numbers_.assign(map_.wanted.width, 0);
    for (const auto& [from, to, count, weight] : map_.shares)
      add_scaled(std::span(numbers_).subspan(to, count), weight, own.subspan(from, count));
    for (const Recombination::Mixing& mixing : map_.mixings) mix(mixing, false, numbers_);
    const std::size_t readouts = map_.wanted.readouts;
    for (std::size_t i = 0; i < readouts; ++i) readouts_[i * kBlockRows + row] = numbers_[i];
    for (std::size_t i = readouts; i < numbers_.size(); ++i)
      call_.values[row * call_.row_stride + i - readouts] += numbers_[i];
  }

  void map_row_back(std::size_t row) {
    const std::size_t readouts = map_.wanted.readouts;
    for (std::size_t i = 0; i < numbers_.size(); ++i)
      numbers_[i] = i < readouts ? cotangents_[i * kBlockRows + row]
                                 : call_.cotangents[row * call_.row_stride + i - readouts];
    for (const Recombination::Mixing& mixing : std::views::reverse(map_.mixings)) mix(mixing, true, numbers_);
    const std::span own = std::span(cotangents_of_other_).subspan(row * map_.other.width, map_.other.width);
    for (const auto& [from, to, count, weight] : map_.shares)
      add_scaled(own.subspan(from, count), weight, std::span(numbers_).subspan(to, count));
    for (std::size_t i = 0; i < map_.other.readouts; ++i) other_->cotangents()[i * kBlockRows + row] = own[i];
  }

  std::unique_ptr<BlockEvaluator> other_;
  const Recombination& map_;
  Vector values_;  // these two are the other's, row by row
  Vector cotangents_of_other_;
  Vector numbers_;  // of one wanted row
};

}  // namespace

std::unique_ptr<BlockEvaluator> recombined(std::unique_ptr<BlockEvaluator> other, const Recombination& map) {
  return std::make_unique<RecombinedEvaluator>(std::move(other), map);
}

}  // namespace qnag
