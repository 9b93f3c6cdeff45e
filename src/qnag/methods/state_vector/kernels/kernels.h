#pragma once

// The only code that touches amplitudes. One source is built for each vector width and precision; a
// `Kernels` table holds one such build. Pointers to void are to that build's float or double.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "qnag/base/precision.h"
#include "qnag/methods/angle_map.h"
#include "qnag/methods/state_vector/plan.h"

namespace qnag {

/// The angle table holds the cosine, sine and tangent of half of each angle, a vector of each.
constexpr std::size_t kVectorsPerAngle = 3;

/// One thread's working memory, in vectors: two for each entry of a tile in the first four.
struct Scratch {
  void* psi = nullptr;  ///< aligned to its size, so that a flip applies to an address as it does to an index
  void* lambda = nullptr;
  void* phases = nullptr;
  void* weights = nullptr;
  void* terms = nullptr;      ///< one for each readout term
  void* gradients = nullptr;  ///< one for each angle; zero between calls, except as `end_rows` says
  void* stored_phases = nullptr;
  void* scale = nullptr;  ///< one: the true state is psi times this
};

/// The rows in the lanes of one vector. Pointers to doubles are offset to the first of them.
struct LaneRows {
  const Plan* plan = nullptr;
  const RowAngles* row_angles = nullptr;
  const double* base_angles = nullptr;
  const double* sources = nullptr;
  double* source_gradients = nullptr;
  double* readouts = nullptr;
  const double* cotangents = nullptr;
  double* angle_gradients = nullptr;  ///< a vector's worth for each of `row_angles`, added to
  void* angle_table = nullptr;
};

/// Part of a sweep over one state: a range of tiles, or of entries.
struct StateRange {
  void* psi = nullptr;
  void* lambda = nullptr;
  std::size_t first = 0;
  std::size_t end = 0;
};

struct Kernels {
  const char* target = "";
  int lane_bits = 0;
  std::size_t vector_bytes = 0;
  int sweep_turns = 0;  ///< as many as the registers hold; backward one fewer, unless the turns commute

  /// Fills the angle table, with the same angle in every lane.
  void (*set_angles)(std::span<const double> angles, void* angle_table) = nullptr;

  /// After `set_angles`, for a plan with rows in lanes: builds the phase tables that all rows share.
  void (*share_phases)(const Pass& pass, const void* angle_table, const Scratch& scratch) = nullptr;
  /// Before `drain_gradients`, for such a plan: adds those tables' gradients to the scratch's.
  void (*fold_shared_phases)(const Pass& pass, const void* angle_table, const Scratch& scratch) = nullptr;

  /// A plan with rows in lanes runs in the scratch, by these calls in turn. The first makes the state
  /// |0...0>.
  void (*begin_rows)(const LaneRows& rows, const Scratch& scratch) = nullptr;
  void (*rows_forward)(const Pass& pass, const void* angle_table, const Scratch& scratch) = nullptr;
  /// Adds to the readouts.
  void (*measure_rows)(const LaneRows& rows, const Scratch& scratch) = nullptr;
  /// Sets lambda from the cotangents.
  void (*apply_rows)(const LaneRows& rows, const Scratch& scratch) = nullptr;
  void (*rows_backward)(const Pass& pass, const void* angle_table, const Scratch& scratch) = nullptr;
  /// Passes on the gradients of the row angles. Those of angles that all rows share keep adding up in the
  /// scratch.
  void (*end_rows)(const LaneRows& rows, const Scratch& scratch) = nullptr;

  /// Multiplies the scratch's scale into 2^bits entries of psi, and perhaps of lambda, so that they are true.
  void (*settle_rows)(const Scratch& scratch, int bits, bool with_lambda) = nullptr;

  void (*tiles_forward)(const Pass& pass, const void* angle_table, const StateRange& tiles,
                        const Scratch& scratch) = nullptr;
  /// Undoes the pass on both states and adds to the scratch's gradients.
  void (*tiles_backward)(const Pass& pass, const void* angle_table, const StateRange& tiles,
                         const Scratch& scratch) = nullptr;

  /// Adds the scratch's gradients from angle `first` on to `sums`, lanes summed, and clears them.
  void (*drain_gradients)(const Scratch& scratch, std::size_t first, std::span<double> sums) = nullptr;

  /// Adds this range's share of each readout to `values`.
  void (*measure)(const ReadoutTerms& readout, const StateRange& entries, const Scratch& scratch,
                  double* values) = nullptr;
  /// lambda = sum of cotangent * readout * psi on this range. Returns its share of <psi|lambda>.
  double (*apply)(const ReadoutTerms& readout, const double* cotangents, const StateRange& entries,
                  const Scratch& scratch) = nullptr;

  /// Makes the first `entries` entries |0...0>.
  void (*reset)(void* psi, std::size_t entries) = nullptr;
  /// |amplitude|^2 for each index of a range of entries.
  void (*probabilities)(const StateRange& entries, double* out) = nullptr;
  void (*amplitudes)(const StateRange& entries, std::complex<double>* out) = nullptr;
  /// Multiplies each amplitude by `even` or `odd`, as parity(index & check) is.
  void (*weigh)(const StateRange& entries, Mask check, double even, double odd) = nullptr;

  /// The rest take doubles at either precision. This multiplies `size` entries by a matrix, lane by lane.
  void (*multiply)(const std::complex<double>* matrix, std::size_t size, bool by_adjoint, const double* given,
                   double* product) = nullptr;
  /// Adds 2 |lambda><psi|, summed over the lanes, to a matrix.
  void (*add_outer_product)(const double* lambda, const double* psi, std::size_t size,
                            std::complex<double>* sums) = nullptr;
  /// lambda <- psi - lambda, and then sum += coefficient * lambda. The coefficient is one entry.
  void (*add_series_term)(const StateRange& entries, const double* coefficient, double* sum) = nullptr;
  /// Im <lambda|psi> in each lane.
  void (*imaginary_overlaps)(const StateRange& entries, double* by_lane) = nullptr;
};

/// The build for the widest vectors that this processor has.
const Kernels& best_kernels(Precision precision);

}  // namespace qnag
