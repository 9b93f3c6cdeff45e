#include "qnag/methods/subspace/recent_operators.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

namespace qnag::subspace {
namespace {

// All that an operator depends on.
struct Key {
  bool is_complex = false;
  WideMask occupied;
  std::vector<ConservedSet> sets;
  std::vector<FramedTerm> terms;

  bool operator==(const Key&) const = default;
};

class RecentOperators {
 public:
  std::shared_ptr<const Operator> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return found->compiled;
  }

  void keep(Key key, std::shared_ptr<const Operator> compiled) {
    constexpr std::size_t kMaxEntries = 4;
    constexpr std::size_t kMaxBytes = std::size_t{64} << 20U;
    const std::size_t bytes = compiled->bytes() + key.terms.size() * sizeof(FramedTerm);
    if (bytes > kMaxBytes) return;
    const std::scoped_lock lock(mutex_);
    entries_.push_front({std::move(key), std::move(compiled), bytes});
    for (bytes_ += bytes; entries_.size() > kMaxEntries || bytes_ > kMaxBytes; entries_.pop_back())
      bytes_ -= entries_.back().bytes;
  }

 private:
  struct Entry {
    Key key;
    std::shared_ptr<const Operator> compiled;
    std::size_t bytes = 0;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;  // the latest comes first
  std::size_t bytes_ = 0;
};

}  // namespace

std::shared_ptr<const Operator> recent_or_new_operator(std::vector<FramedTerm> terms, const Space& space,
                                                       bool is_complex) {
  constexpr std::size_t kMinTerms = 32;  // fewer would only push out what is worth keeping
  static RecentOperators recent;
  Key key{is_complex, space.circuit.occupied, space.circuit.sets, std::move(terms)};
  const bool is_worth_keeping = key.terms.size() >= kMinTerms;
  if (auto found = is_worth_keeping ? recent.find(key) : nullptr) return found;
  auto compiled = std::make_shared<const Operator>(key.terms, space.rows, space.columns, is_complex);
  if (is_worth_keeping) recent.keep(std::move(key), compiled);
  return compiled;
}

}  // namespace qnag::subspace
