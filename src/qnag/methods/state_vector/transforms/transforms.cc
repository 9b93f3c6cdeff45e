#include "qnag/methods/state_vector/transforms/transforms.h"

#include <algorithm>
#include <cmath>

#include "qnag/methods/state_vector/stages.h"

namespace qnag {
namespace {

using Kind = Transform::Kind;

void plan_matrix(Span& support, const FramedTransform& framed, TransformStage& stage) {
  for (const FramedQubit& qubit : framed.qubits) support.insert(qubit.x.pauli.x);
  DualBasis checks(support.dimension());
  for (const FramedQubit& qubit : framed.qubits) {
    const Mask flip = support.coordinates(qubit.x.pauli.x);
    checks.add(restrict_to(qubit.z.pauli.z, support.basis()));
    if ((qubit.z.phase != 0) != qubit.control.value_or(false)) stage.origin ^= flip;
    if (qubit.control) continue;
    if (qubit.x.phase != 0) stage.negations |= bit(static_cast<int>(stage.flips.size()));
    stage.flips.push_back(flip);
  }
  stage.groups = checks.kernel.to_vector();
}

void plan_evolution(Plan& plan, const FramedTransform& framed, TransformStage& stage) {
  for (const PauliSum& part : framed.generator) {
    for (const PackedTerm& term : part.terms) plan.support.insert(term.pauli.x);
  }
  stage.generator =
      group_readout_terms(plan.support, plan.rows_in_lanes ? 0 : plan.lane_bits, framed.generator);
  stage.reaches.resize(framed.generator.size());
  const std::vector<PauliTerm>& terms = framed.transform->generator->terms;
  for (std::size_t i = 0; i < terms.size(); ++i)
    stage.reaches[i % stage.reaches.size()] += std::abs(terms[i].weight);
}

}  // namespace

void plan_transform(Plan& plan, const FramedTransform& framed) {
  TransformStage stage{.transform = framed.transform,
                       .passes_before = plan.passes.size(),
                       .bits_before = plan.support.dimension(),
                       .first_angle = static_cast<std::uint32_t>(plan.angles.size())};
  plan.angles.insert(plan.angles.end(), framed.angles.begin(), framed.angles.end());
  if (framed.transform->kind == Kind::load) {
    for (const FramedQubit& qubit : framed.qubits) plan.support.insert(qubit.x.pauli.x);
  } else if (framed.transform->kind == Kind::matrix) {
    plan_matrix(plan.support, framed, stage);
  } else {
    plan_evolution(plan, framed, stage);
  }
  stage.bits_after = plan.support.dimension();
  plan.transforms.push_back(std::move(stage));
}

void TransformRunner::forward(const TransformRun& run, bool will_go_back) {
  const Transform& transform = *run.stage.transform;
  run.rows.clear_beyond(run.rows.psi, run.stage.bits_before, run.stage.bits_after);
  if (transform.kind == Kind::load) return load_forward(run);
  if (transform.kind == Kind::evolution) return evolver_.forward(run);
  if (will_go_back && transform.array >= 0) {
    const std::size_t doubles = run.rows.doubles(run.stage.bits_after);
    kept_.resize(std::max<std::size_t>(kept_.size(), transform.array + 1));
    if (kept_[transform.array].bytes() == 0) {
      std::size_t bytes = 3 * doubles * sizeof(double);
      for (const Buffer& other : kept_) bytes += other.bytes();
      require_memory(static_cast<double>(bytes), "keeping the state before each matrix for a gradient");
      kept_[transform.array] = Buffer(doubles * sizeof(double));
    }
    std::copy_n(run.rows.psi, doubles, kept_[transform.array].as<double>());
  }
  matrix_forward(run, *kernels_);
}

void TransformRunner::backward(const TransformRun& run) {
  const Transform& transform = *run.stage.transform;
  if (transform.kind == Kind::load) {
    load_backward(run);
    return run.rows.clear_beyond(run.rows.psi, run.stage.bits_before,
                                 run.stage.bits_before);  // the lanes that it filled
  }
  if (transform.kind == Kind::evolution) return evolver_.backward(run);
  matrix_backward(run, *kernels_, transform.array >= 0 ? kept_[transform.array].as<double>() : nullptr);
}

}  // namespace qnag
