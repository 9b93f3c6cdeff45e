#pragma once

#include <functional>

#include "qnag/base/team.h"

namespace qnag {

/// The processes that an MPI launcher started, or without one, this process alone. Only the command links
/// this, so the library does not depend on MPI.
class Ranks : public Team {
 public:
  ~Ranks() override;

  /// Starts MPI if a launcher started this process.
  void join();

  [[nodiscard]] std::size_t rank() const override { return rank_; }
  [[nodiscard]] std::size_t size() const override { return size_; }
  std::vector<std::string> exchange(const std::string& mine) override;
  void complete(std::span<double> values, std::size_t parts) override;

  /// The cores that this process may use, less those of the other ranks on its machine.
  [[nodiscard]] int fair_thread_count() const;

  /// Reports a failure and ends every rank, so that none waits for this one. Without MPI, it only reports.
  void fail(const std::function<void()>& report, int status) const;

 private:
  std::size_t rank_ = 0;
  std::size_t size_ = 1;
  int ranks_on_machine_ = 1;
};

}  // namespace qnag
