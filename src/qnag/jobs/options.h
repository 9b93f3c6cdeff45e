#pragma once

// From a job's settings to those of the layers below, with each mistake named by its flag.

#include <functional>
#include <string>
#include <vector>

#include "qnag/base/random.h"
#include "qnag/jobs/jobs.h"
#include "qnag/optimize/settings.h"
#include "qnag/simulate/hardware.h"
#include "qnag/table/column_reader.h"

namespace qnag {

constexpr std::uint64_t kDefaultShots = 1000;

/// Of a random start. From +-pi every optimizer does worse: wide random angles flatten the landscape.
constexpr double kStartReach = 0.3;

Hardware hardware_of(const JobSettings& settings);

/// The number that --shots gives; `unset` without the flag. For "auto", the schedule's first.
std::uint64_t shots_of(const JobSettings& settings, std::uint64_t unset = 0);

/// One for each optimizer and rate that is listed. `defaults` has the problem's step limit, batch and shots.
std::vector<OptimizerSettings> contenders_of(const JobSettings& settings, const OptimizerSettings& defaults);

/// A point as --init and --at spell it: "x=2,y=1", "zeros", "random", or JSON in a file or in place.
Vector read_point(const std::string& spec, const char* flag, const std::vector<std::string>& names,
                  const std::function<Vector()>& random);

/// The first start is --init, or else `usual`, or else random. The others are random.
std::vector<Vector> starts_of(const JobSettings& settings, const std::vector<std::string>& names,
                              const Vector& usual, const std::function<Vector(Random&)>& random);

/// Uniform in +-reach.
Vector random_point(Random& random, std::size_t size, double reach);

/// Reads the settings' circuit, and passes on its warnings.
Circuit load_circuit(const JobSettings& settings, const JobContext& context);

std::optional<bool> header_of(const JobSettings& settings);

ColumnReader open_table(const JobSettings& settings, CsvOptions options = {});

}  // namespace qnag
