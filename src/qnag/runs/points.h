#pragma once

// Points to start from, or to evaluate at.

#include <functional>
#include <string>
#include <vector>

#include "qnag/base/random.h"
#include "qnag/runs/options.h"

namespace qnag {

/// A random start is uniform within this distance of 0. With pi every optimizer does worse, since gradients
/// vanish at wide random angles.
constexpr double kStartReach = 0.3;

/// A point as --init and --at spell it: "x=2,y=1", "zeros", "random", or JSON in a file or in place.
Vector read_point(const std::string& spec, const char* flag, const std::vector<std::string>& names,
                  const std::function<Vector()>& random);

/// The first start is --init, or else `usual`, or else random. The others are random.
std::vector<Vector> starts_of(const RunOptions& options, const std::vector<std::string>& names,
                              const Vector& usual, const std::function<Vector(Random&)>& random);

/// Uniform in +-reach.
Vector random_point(Random& random, std::size_t size, double reach);

}  // namespace qnag
