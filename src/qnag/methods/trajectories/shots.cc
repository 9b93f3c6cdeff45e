#include "qnag/methods/trajectories/shots.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "qnag/base/interrupt.h"
#include "qnag/base/memory.h"
#include "qnag/base/threads.h"

namespace qnag::trajectories {
namespace {

using mixed::Step;

constexpr std::size_t kMaxEntries = 8;
constexpr std::size_t kMaxWays = 16;
using Matrix = std::array<double, kMaxEntries * kMaxEntries>;

struct Branch {
  mixed::Record record;
  WideMask outcome;
  std::uint64_t shots = 0;
};

// The squared length that a matrix leaves of a state, given the products of the state's entries.
double length_after(const Vector& matrix, const Matrix& products, const mixed::Contraction& contraction) {
  const std::size_t inputs = contraction.gather.inputs;
  const std::size_t outputs = contraction.outputs;
  double sum = 0;
  for (std::size_t i = 0; i < inputs; ++i) {
    for (std::size_t j = 0; j <= i; ++j)
      sum += (i == j ? 1 : 2) * products[i * inputs + j] *
             dot({&matrix[i * outputs], outputs}, {&matrix[j * outputs], outputs});
  }
  return std::max(sum, 0.0);
}

// States are not kept normalized, since most stages need no probability: only a shot that falls within a
// stage's doubt looks at the state, and may still go the first way.
class Follower {
 public:
  Follower(const Plan& plan, const WayTable& ways, Random random)
      : plan_(plan), ways_(ways), random_(random) {}

  std::vector<Branch> run(std::uint64_t shots) {
    Buffer state = spare();
    std::ranges::copy(std::array{1.0, 0.0}, state.as<double>());
    follow(0, {{std::string(plan_.bits, '0')}, {}, shots}, std::move(state));
    return std::move(finished_);
  }

 private:
  struct Split {
    std::array<std::uint64_t, kMaxWays> shots{};
    std::array<double, kMaxWays> lengths{};
  };

  Buffer spare() {
    if (spares_.empty()) {
      const std::size_t bytes = sizeof(double) * bit(plan_.max_qubits + 1);
      if (bytes > (1U << 24U))
        require_memory(static_cast<double>(bytes) * ++made_, "keeping a state for each open branch");
      return Buffer(bytes);
    }
    Buffer buffer = std::move(spares_.back());
    spares_.pop_back();
    return buffer;
  }

  Buffer apply(const Stage& stage, const double* matrix, const Buffer& state) {
    Buffer after = spare();
    stage.contraction.forward(matrix, state.as<double>(), after.as<double>());
    return after;
  }

  // The products of each two entries of a group, summed over the groups.
  Matrix products_of(const Stage& stage, const Buffer& state) {
    const mixed::Contraction regroup{stage.contraction.gather, stage.contraction.gather.inputs};
    Matrix matrix{};
    for (std::size_t i = 0; i < regroup.outputs; ++i) matrix[i * regroup.outputs + i] = 1;
    Buffer groups = spare();
    regroup.forward(matrix.data(), state.as<double>(), groups.as<double>());
    matrix.fill(0);
    regroup.add_products(state.as<double>(), groups.as<double>(), matrix.data());
    spares_.push_back(std::move(groups));
    return matrix;
  }

  Split split(const Stage& stage, const Ways& ways, const Buffer& state, std::uint64_t shots,
              std::uint64_t doubted) {
    const Matrix products = products_of(stage, state);
    Split found{{shots}};
    for (std::size_t way = 0; way < ways.matrices.size(); ++way)
      found.lengths[way] = length_after(ways.matrices[way], products, stage.contraction);
    double left = ways.doubt * std::reduce(found.lengths.begin(), found.lengths.end());
    for (std::size_t way = 1; way < ways.matrices.size() && doubted > 0; ++way) {
      const double length = found.lengths[way];
      found.shots[way] = length > 0 ? random_.binomial(doubted, length / std::max(left, length)) : 0;
      found.shots[0] -= found.shots[way];
      doubted -= found.shots[way];
      left -= length;
    }
    if (found.shots[0] > 0 && found.lengths[0] == 0)  // rounding has left a shot where none can go
      found.shots[std::ranges::max_element(found.lengths) - found.lengths.begin()] +=
          std::exchange(found.shots[0], 0);
    return found;
  }

  Buffer go(std::size_t index, const Split& found, std::size_t way, Branch& branch, const Buffer& state) {
    const Stage& stage = plan_.stages[index];
    const Step& step = plan_.steps[stage.step];
    branch.shots = found.shots[way];
    const char digit = way % 2 == 1 ? '1' : '0';
    if (stage.read_qubit >= 0 && digit == '1') branch.outcome.flip(stage.read_qubit);
    if (stage.read_qubit < 0 && step.kind == Step::Kind::measure) branch.record.bits[step.event->bit] = digit;
    Matrix normalized{};
    const double factor = 1 / std::sqrt(found.lengths[way]);
    std::ranges::transform(ways_[index].matrices[way], normalized.begin(),
                           [&](double entry) { return entry * factor; });
    return apply(stage, normalized.data(), state);
  }

  // The way that most shots take goes on here. Each other has at most half of them, so few states are alive.
  Buffer run_stage(std::size_t index, Branch& branch, const Buffer& state) {
    const Stage& stage = plan_.stages[index];
    const Ways& ways = ways_[index];
    if (stage.read_qubit < 0 && !branch.record.runs(plan_.steps[stage.step]))
      return apply(stage, ways.skipped.data(), state);
    const std::uint64_t doubted = random_.binomial(branch.shots, ways.doubt);
    if (doubted == 0 && stage.read_qubit < 0 && plan_.steps[stage.step].kind == Step::Kind::block)
      return apply(stage, ways.matrices[0].data(), state);
    const Split found = split(stage, ways, state, branch.shots, doubted);
    const auto likeliest =
        static_cast<std::size_t>(std::ranges::max_element(found.shots) - found.shots.begin());
    for (std::size_t way = 0; way < ways.matrices.size(); ++way) {
      if (way == likeliest || found.shots[way] == 0) continue;
      Branch other = branch;
      Buffer own = go(index, found, way, other, state);
      follow(index + 1, std::move(other), std::move(own));
    }
    return go(index, found, likeliest, branch, state);
  }

  void follow(std::size_t first, Branch branch, Buffer state) {
    for (std::size_t index = first; index < plan_.stages.size(); ++index) {
      if (++stages_run_ % 1024 == 0) abandon_if_overdue();
      const Step& step = plan_.steps[plan_.stages[index].step];
      if (step.kind == Step::Kind::skip) {
        branch.record.follow_skip(step);
        continue;
      }
      Buffer after = run_stage(index, branch, state);
      spares_.push_back(std::exchange(state, std::move(after)));
    }
    spares_.push_back(std::move(state));
    finished_.push_back(std::move(branch));
  }

  const Plan& plan_;
  const WayTable& ways_;
  Random random_;
  std::vector<Buffer> spares_;
  std::vector<Branch> finished_;
  std::size_t stages_run_ = 0;
  int made_ = 0;
};

}  // namespace

// Each part runs the likeliest way again, so there are few. A large state is shared among the threads
// instead.
void take_shots(const Plan& plan, const WayTable& ways, std::uint64_t shots, Random& random,
                const TallyShots& tally) {
  constexpr int kMaxQubitsInParts = 19;
  constexpr std::uint64_t kMinShots = 120;
  constexpr std::uint64_t kMaxParts = 16;
  const std::uint64_t parts =
      plan.max_qubits > kMaxQubitsInParts ? 1 : std::clamp<std::uint64_t>(shots / kMinShots, 1, kMaxParts);
  const std::uint64_t key = random.bits();
  std::vector<std::vector<Branch>> found(parts);
  parallel_for_if(parts > 1, parts, [&](std::size_t part, int) {
    found[part] = Follower(plan, ways, Random(key, Purpose::shots, part))
                      .run(shots / parts + (part < shots % parts ? 1 : 0));
  });
  for (const std::vector<Branch>& branches : found) {
    for (const Branch& branch : branches)
      tally(branch.record.bits, branch.outcome, static_cast<double>(branch.shots));
  }
}

}  // namespace qnag::trajectories
