#pragma once

// A method is one way to simulate. It looks at a task and makes an offer, or says why it cannot. It never
// hands work to another method by name, and nothing but the table names it.

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "qnag/base/threads.h"
#include "qnag/methods/block_evaluator.h"
#include "qnag/methods/cost.h"
#include "qnag/methods/sampler.h"
#include "qnag/methods/task.h"

namespace qnag {

/// Makes one thread's worker, which must not outlive the program.
template <class Worker>
using Maker = std::function<std::unique_ptr<Worker>()>;

/// The state with one angle shifted, and the weight with which it adds to a tangent.
struct ShiftedState {
  std::size_t tangent = 0;
  std::size_t angle = 0;
  double shift = 0;
  double weight = 0;
};

/// How a method stores states, so that tangents can be added up from them. Any order of the amplitudes will
/// do, and any fixed phase on each.
struct TangentSpace {
  /// Adds at most a block of states to the tangents, which lie `stride` doubles apart.
  using AddStates = std::function<void(std::span<const ShiftedState>, const Vector& angles, double* tangents,
                                       std::size_t stride)>;

  std::vector<AffineExpr> angles;    ///< one for each rotation that depends on the inputs
  std::vector<bool> is_controlled;   ///< whether that rotation leaves some amplitudes alone
  std::size_t length = 0;            ///< in doubles: a power of two, or a multiple of 128
  std::size_t imaginary_offset = 0;  ///< from a real part to its imaginary one, or 0 if the states are real
  Maker<AddStates> adder;
};

/// A compiled task, which threads may share. It has the one worker that its kind of task needs.
struct Program {
  Cost cost;  ///< as assessed, with what compiling has shown. For values, the memory is that of a gradient
  Maker<BlockEvaluator> evaluator;
  Maker<Sampler> sampler;
  Maker<TermSampler> term_sampler;  ///< in place of `sampler`
  TangentSpace tangents;
  std::function<std::string()> explain;     ///< lines for people, if there is more to say than the cost
  std::shared_ptr<const CircuitTask> task;  ///< which the chooser sets, since the others refer to it
};

struct Offer {
  Cost cost;
  /// It is called at most once. It is empty in a refusal, and where there is only `closer_look`.
  std::function<Program(const Cost&)> compile;
  std::string refusal;  ///< follows the method's name in an error, as "takes only gates" does
  /// A better assessment that takes time. It is made only if the best offer would take far longer.
  std::function<Offer()> closer_look;
};

inline Offer refuse(std::string reason) { return {.refusal = std::move(reason)}; }

/// The refusal of a method whose least possible cost loses to an offer that has been made already.
inline Offer refuse_as_slower() { return refuse("would be slower"); }

struct Method;

/// The best offer, and whose it is.
struct Choice {
  const Method* method = nullptr;
  Cost cost{.cycles = HUGE_VAL};
  std::function<Program()> compile;
  std::string reasons;            ///< if no method was found, each one's refusal
  double unmet_bytes = HUGE_VAL;  ///< and the least memory that would have admitted one
};

/// What a method may ask of the table.
struct Chooser {
  double cycles_to_beat = HUGE_VAL;  ///< what is left to pay of the best offer's `job_cycles`
  /// Chooses among the other methods, for a small part of the task.
  std::function<Choice(std::shared_ptr<const CircuitTask>)> for_part;
};

enum class Place : std::uint8_t { cpu, gpu };

struct Method {
  std::string_view name;
  Offer (*assess)(const CircuitTask&, const Chooser&);  ///< the task outlives the offer
  Place place = Place::cpu;                             ///< on a GPU, `assess` judges the memory too
};

}  // namespace qnag
