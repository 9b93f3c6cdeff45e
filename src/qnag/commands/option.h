#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "qnag/base/team.h"
#include "qnag/commands/requests.h"

namespace qnag {

/// One field of a request. The command's flags, Python's keywords and a checkpoint's settings all come from
/// these.
struct Option {
  using Field =
      std::variant<bool*, std::string*, Source*, std::vector<std::string>*, Vector*, std::int64_t*,
                   std::uint64_t*, std::optional<int>*, std::optional<std::int64_t>*, std::optional<double>*,
                   std::optional<bool>*, std::optional<Noise>*, std::optional<Precision>*, CaseRule*, Shots*>;

  enum Trait : std::uint8_t {
    kPlain,
    kRequired,    ///< of a positional argument
    kRepeatable,  ///< each use is one more item, which may hold commas
    kMayBeFile,
    kMayBeAuto,
  };

  std::string flag;  ///< with no dashes, a positional argument
  Field field;
  std::string value_name;
  std::string help;  ///< with none, it is no flag
  Trait trait = kPlain;

  /// In Python and in a checkpoint.
  [[nodiscard]] std::string key() const;

  /// From the command line, where the flag came with these words.
  void read_words(const std::vector<std::string>& words) const;
};

using Options = std::vector<Option>;

/// They point into the request.
Options options_of(TrainRequest& request);
Options options_of(DescendRequest& request);
Options options_of(MinimizeRequest& request);
Options options_of(MaxcutRequest& request);
Options options_of(ResumeRequest& request);
Options options_of(PredictRequest& request);
Options options_of(EvalRequest& request);
Options options_of(SampleRequest& request);
Options options_of(ExportRequest& request);
Option seed_option(std::uint64_t& seed);

/// Throws unless all of the team were asked the same. A run's ranks may find its files at their own paths.
void require_same_job(const std::string& command, const Options& options, Team& team);

}  // namespace qnag
