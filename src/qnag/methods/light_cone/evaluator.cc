#include "qnag/methods/light_cone/evaluator.h"

#include <algorithm>
#include <utility>

#include "qnag/base/memory.h"
#include "qnag/base/threads.h"

namespace qnag::cones {
namespace {

std::size_t terms_of(const Shape& shape) { return shape.task->values()->readouts.size(); }

}  // namespace

Compiled::Compiled(const Circuit& circuit, std::size_t row_inputs, Shapes from_shapes)
    : found(std::move(from_shapes)),
      angles(circuit, found.angles, row_inputs),
      programs(found.shapes.size()) {
  constexpr double kMaxKeptBytes = 128e6;  // the other shapes get their states afresh for each block
  parallel_for_if(programs.size() > 16, programs.size(), [&](std::size_t i, int) {
    programs[i] = std::exchange(found.shapes[i].choice.compile, {})();
  });
  double max_passing_bytes = 0;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    const Shape& shape = found.shapes[i];
    const Cost& cost = programs[i].cost;
    cycles += cost.cycles * static_cast<double>(shape.rows.size());
    keeps_memory.push_back(bytes + cost.bytes <= kMaxKeptBytes);
    if (keeps_memory.back()) bytes += cost.bytes;
    if (!keeps_memory.back()) max_passing_bytes = std::max(max_passing_bytes, cost.bytes);
    const std::size_t at_once =
        std::min(cost.rows_at_once, shape.task->circuit.qubits > 10 ? kBlockRows / 4 : kBlockRows);
    for (std::span rest(shape.rows); !rest.empty(); rest = rest.subspan(blocks.back().rows.size())) {
      const Block& block =
          blocks.emplace_back(Block{i, rest.first(std::min(at_once, rest.size())), values, slopes});
      values += block.rows.size() * terms_of(shape);
      slopes += block.rows.size() * shape.task->circuit.inputs.size();
    }
  }
  bytes += max_passing_bytes + static_cast<double>(sizeof(double) * (values + slopes));
}

Evaluator::Evaluator(const Compiled& compiled, bool keeps_values)
    : RowEvaluator(compiled.angles, compiled.found.constants.size()),
      compiled_(&compiled),
      keeps_values_(keeps_values),
      values_(compiled.values),
      slopes_(compiled.slopes) {}

void Evaluator::run_block(const Block& block, BlockEvaluator& evaluator, std::span<const double> cotangents) {
  const std::size_t terms = terms_of(compiled_->found.shapes[block.shape]);
  const std::size_t inputs = block.rows[0].angles.size();
  const std::size_t rows = block.rows.size();
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < inputs; ++i)
      evaluator.inputs()[i * kBlockRows + row] = row_angles()[block.rows[row].angles[i]];
  }
  if (cotangents.empty()) {
    evaluator.evaluate(rows);
  } else {
    evaluator.differentiate(rows, [&](std::size_t first, std::size_t count) {
      for (std::size_t row = first; row < first + count; ++row) {
        for (std::size_t term = 0; term < terms; ++term) evaluator.cotangents()[term * kBlockRows + row] = 0;
        for (const Share& share : block.rows[row].shares)
          evaluator.cotangents()[share.term * kBlockRows + row] += share.weight * cotangents[share.readout];
      }
    });
  }
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < terms; ++i)
      values_[block.first_value + row * terms + i] = evaluator.readouts()[i * kBlockRows + row];
    for (std::size_t i = 0; i < inputs && !cotangents.empty(); ++i)
      slopes_[block.first_slope + row * inputs + i] = evaluator.input_gradients()[i * kBlockRows + row];
  }
}

bool Evaluator::has_values(const Block& block, const Vector& earlier_angles) const {
  const auto is_unchanged = [&](std::uint32_t i) { return row_angles()[i] == earlier_angles[i]; };
  return !earlier_angles.empty() && std::ranges::all_of(block.rows, [&](const Row& row) {
    return std::ranges::all_of(row.angles, is_unchanged);
  });
}

// Ranks take the blocks in turn, since neighbouring blocks cost alike. This gathers every rank's results.
void Evaluator::exchange(Vector& numbers, std::size_t Block::* first) {
  const std::vector<Block>& blocks = compiled_->blocks;
  const std::size_t members = team_->size();
  const auto numbers_of = [&](std::size_t b) {
    return std::span(numbers)
        .first(b + 1 < blocks.size() ? blocks[b + 1].*first : numbers.size())
        .subspan(blocks[b].*first);
  };
  std::vector<std::size_t> places(blocks.size());
  std::vector<std::size_t> lengths(members);
  for (std::size_t b = 0; b < blocks.size(); ++b) {
    places[b] = lengths[b % members];
    lengths[b % members] += numbers_of(b).size();
  }
  const std::size_t length = std::ranges::max(lengths);
  Vector all(members * length);
  const auto passed = [&](std::size_t b) { return all.data() + b % members * length + places[b]; };
  for (std::size_t b = team_->rank(); b < blocks.size(); b += members)
    std::ranges::copy(numbers_of(b), passed(b));
  team_->complete(all, members);
  for (std::size_t b = 0; b < blocks.size(); ++b)
    std::copy_n(passed(b), numbers_of(b).size(), numbers_of(b).begin());
}

void Evaluator::run_blocks(std::span<const double> cotangents) {
  constexpr double kMinThreadedCycles = 1e5;
  const bool is_threaded =
      compiled_->cycles > kMinThreadedCycles && compiled_->bytes * thread_count() < memory_limit_bytes() / 4;
  evaluators_.resize(std::max<std::size_t>(evaluators_.size(), thread_count()));
  const Vector earlier_angles =
      std::exchange(angles_of_values_, {});  // it stays empty if this call is interrupted
  const bool is_shared = team_->size() > 1 && compiled_->cycles > 10 * kMinThreadedCycles;
  const Team& team = is_shared ? *team_ : solo_team();
  const std::size_t own_blocks = (compiled_->blocks.size() + team.size() - 1 - team.rank()) / team.size();
  parallel_for_if(is_threaded, own_blocks, [&](std::size_t number, int worker) {
    const Block& block = compiled_->blocks[number * team.size() + team.rank()];
    if (cotangents.empty() && has_values(block, earlier_angles)) return;
    evaluators_[worker].resize(compiled_->programs.size());
    std::unique_ptr<BlockEvaluator>& evaluator = evaluators_[worker][block.shape];
    if (!evaluator) evaluator = compiled_->programs[block.shape].evaluator();
    run_block(block, *evaluator, cotangents);
    if (!compiled_->keeps_memory[block.shape]) evaluator.reset();
  });
  if (is_shared) exchange(values_, &Block::first_value);
  if (is_shared && !cotangents.empty()) exchange(slopes_, &Block::first_slope);
  if (keeps_values_ && cotangents.empty()) angles_of_values_.assign(row_angles().begin(), row_angles().end());
}

// The gradient of a single readout needs no cotangent but for its scale, so it is found in the same run.
void Evaluator::run_forward(std::size_t row, bool goes_back) {
  const Vector& constants = compiled_->found.constants;
  run_blocks(Vector(goes_back && constants.size() == 1 ? 1 : 0, 1.0));
  for (std::size_t i = 0; i < constants.size(); ++i) readouts_[i * kBlockRows + row] = constants[i];
  const double* values = values_.data();
  for (const Shape& shape : compiled_->found.shapes) {
    for (const Row& cone : shape.rows) {
      for (const Share& share : cone.shares)
        readouts_[share.readout * kBlockRows + row] += share.weight * values[share.term];
      values += terms_of(shape);
    }
  }
}

void Evaluator::run_backward(std::size_t row, std::span<double> by_angle) {
  const Vector cotangents = row_cotangents(row);
  if (cotangents.size() > 1) run_blocks(cotangents);
  const double scale = cotangents.size() == 1 ? cotangents[0] : 1;
  const double* slope = slopes_.data();
  for (const Shape& shape : compiled_->found.shapes) {
    for (const Row& cone : shape.rows) {
      for (const std::uint32_t angle : cone.angles) by_angle[angle] += scale * *slope++;
    }
  }
}

}  // namespace qnag::cones
