#include "qnag/methods/chain/transfer.h"

#include <algorithm>

#include "qnag/base/interrupt.h"
#include "qnag/methods/chain/kernels.h"

namespace qnag::chain {
namespace {

void write_adjoint(std::size_t rows, std::size_t length, const double* in, double* out) {
  constexpr std::size_t kTile = 8;
  for (std::size_t first = 0; first < rows; first += kTile) {
    const std::size_t end = std::min(rows, first + kTile);
    for (std::size_t column = 0; column < length; ++column) {
      for (std::size_t row = first; row < end; ++row) {
        out[2 * column * rows + row] = in[2 * row * length + column];
        out[(2 * column + 1) * rows + row] = -in[(2 * row + 1) * length + column];
      }
    }
  }
}

// The one entry of a letter's column.
Complex entry_of(char letter, std::size_t column) {
  if (letter == 'Y') return {0, column == 0 ? 1.0 : -1.0};
  return letter == 'Z' && column == 1 ? -1 : 1;
}

}  // namespace

// With A_s the tensor for the value s, E' = the sum of O[t][s] A_s E A_t*. That is Hermitian, so it is also
// the sum of A_t U_t*, where U_t is the sum of O[t][s] A_s E.
void Transfer::run(const Call& call, std::span<const Part> parts) {
  abandon_if_overdue();
  const std::size_t near = call.from.size();
  const std::size_t far = call.to.size();
  const std::size_t half = 2 * near * far;  // the doubles of a matrix with one index on each face
  const std::size_t sources = call.in.size() / environment_doubles(call.from);
  if (const std::size_t bytes = (2 * sources + 3) * half * sizeof(double); memory_.bytes() < bytes)
    memory_ = Buffer(bytes);
  auto* const kets = memory_.as<double>();
  double* const mixed = kets + 2 * sources * half;
  double* const adjoint = mixed + 2 * half;

  std::fill_n(kets, 2 * sources * half, 0.0);
  for (std::size_t i = 0; i < 2 * sources; ++i)
    kernels_for(near).add_crossed({call.from, call.to, i % 2}, call.state.data(), near,
                                  &call.in[i / 2 * environment_doubles(call.from)], kets + i * half);
  std::ranges::fill(call.out, 0);
  while (!parts.empty()) {
    const std::size_t target = parts[0].to;
    std::fill_n(mixed, 2 * half, 0.0);
    for (; !parts.empty() && parts[0].to == target; parts = parts.subspan(1)) {
      const Part& part = parts[0];
      const std::size_t flip = part.letter == 'X' || part.letter == 'Y' ? 1 : 0;
      for (std::size_t s = 0; s < 2; ++s)
        kernels_for(near).add_rows(part.weight * entry_of(part.letter, s), far, near,
                                   kets + (2 * part.from + s) * half, mixed + (s ^ flip) * half);
    }
    const std::size_t place = target * environment_doubles(call.to);
    for (std::size_t t = 0; t < 2; ++t) {
      write_adjoint(far, near, mixed + t * half, adjoint);
      kernels_for(far).add_crossed({call.from, call.to, t}, call.state.data(), far, adjoint,
                                   &call.out[place]);
      if (call.facing != nullptr)
        kernels_for(far).add_weights({call.from, call.to, t}, far, adjoint, call.facing + place,
                                     call.weights);
    }
  }
}

}  // namespace qnag::chain
