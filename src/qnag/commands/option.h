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

  std::string flag;  ///< one with no dashes is a positional argument
  Field field;
  std::string value_name;
  std::string help;  ///< an option with no help is hidden from the command line
  Trait trait = kPlain;

  /// Its name in Python and in a checkpoint.
  [[nodiscard]] std::string key() const;

  /// Sets the field from the words that followed the flag on the command line.
  void read_words(const std::vector<std::string>& words) const;
};

using Options = std::vector<Option>;

/// The options of each command. They point into the request, which must outlive them.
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

/// Throws unless every rank has the same options. The paths of a run's inputs may differ, since the session
/// compares their contents.
void require_same_job(const std::string& command, const Options& options, Team& team);

}  // namespace qnag
