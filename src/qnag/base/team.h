#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace qnag {

/// The processes that share a job. This base class is a team of one. Every member must make the same calls.
class Team {
 public:
  virtual ~Team() = default;

  [[nodiscard]] virtual std::size_t rank() const { return 0; }
  [[nodiscard]] virtual std::size_t size() const { return 1; }

  /// Every member's message, in the order of their ranks.
  virtual std::vector<std::string> exchange(const std::string& mine) { return {mine}; }

  /// `values` is cut into `parts` equal parts. Each member has filled its share of them, and gets the
  /// others'.
  virtual void complete(std::span<double> /*values*/, std::size_t /*parts*/) {}

  /// Member r's share of `count` things begins at share_start(count, r), and ends where the next begins.
  [[nodiscard]] std::size_t share_start(std::size_t count, std::size_t member) const {
    return count * member / size();
  }
};

inline Team& solo_team() {
  static Team team;
  return team;
}

}  // namespace qnag
