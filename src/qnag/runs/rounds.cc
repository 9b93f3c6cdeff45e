// Runs advance in rounds of a few seconds. Between rounds all of them stand between steps, so their states
// can be gathered from every thread and rank into one checkpoint with no lock.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "qnag/base/interrupt.h"
#include "qnag/base/memory.h"
#include "qnag/base/threads.h"
#include "qnag/optimize/lockstep.h"
#include "qnag/runs/session.h"

namespace qnag {

class Session::Rounds {
 public:
  Rounds(Session& session, const std::vector<RunRequest>& requests)
      : session_(session),
        team_(*session.context_.team),
        requests_(requests),
        first_(session.next_run_),
        slots_(requests.size()),
        // With at least as many runs as ranks, each rank takes whole runs. Otherwise all ranks take each run
        // together, and share its rows.
        together_(requests.size() < team_.size()) {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (const std::string* fields = stored(i)) adopt(i, *fields);
    }
    begin_progress();
  }

  std::vector<RunState> finish() {
    while (!session_.interrupted_ && !all_ended()) {
      advance_until(session_.last_checkpoint_ + session_.interval_);
      gather();
    }
    std::vector<RunState> results;
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      const RunState& state = slots_[i].state;
      if (state.history.values.empty()) {
        results.push_back(
            {.point = requests_[i].start, .value = NAN, .stop_reason = std::string(stop::kInterrupted)});
      } else {
        results.push_back(slots_[i].ended() ? std::move(slots_[i].state)
                                            : best_so_far(state, requests_[i].settings));
      }
    }
    return results;
  }

 private:
  static constexpr std::size_t kLanes = BatchObjective::kMaxPoints;
  static constexpr std::size_t kRunsOfGroup = 4 * kLanes;

  struct Slot {
    std::unique_ptr<Objective> objective;
    std::unique_ptr<Run> run;
    RunState state;  // as of the last round
    bool moved = false;
    double done = 0;
    [[nodiscard]] bool ended() const { return !state.stop_reason.empty(); }
  };

  [[nodiscard]] const std::string* stored(std::size_t i) const {
    const auto found = session_.checkpoint_.runs.find(first_ + i);
    return found == session_.checkpoint_.runs.end() ? nullptr : &found->second;
  }
  void adopt(std::size_t i, const std::string& fields) {
    restore_fields(fields, [&](FieldVisitor& visitor) { slots_[i].state.visit(visitor); });
  }
  [[nodiscard]] bool all_ended() const { return std::ranges::all_of(slots_, &Slot::ended); }

  void advance_until(double deadline) {
    std::vector<std::size_t> mine;
    double bytes = 0;
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (slots_[i].ended() || !is_mine(i)) continue;
      mine.push_back(i);
      bytes = std::max(bytes, requests_[i].bytes);
    }
    // Many small runs get a thread each. A few, or large ones, take turns and use all the threads.
    const bool side_by_side = !together_ && mine.size() > 1 && 2 * std::ssize(mine) > thread_count() &&
                              bytes * thread_count() < std::min(2e8, memory_limit_bytes() / 8);
    const auto should_pause = [&] {
      const bool pause = declined_ || stop_requested() || now() >= deadline;
      return together_ ? session_.anyone(pause) : pause;
    };
    const bool in_lockstep = !mine.empty() && requests_[mine[0]].batch;
    const std::size_t threads = side_by_side ? thread_count() : 1;
    const std::size_t groups =
        !in_lockstep ? mine.size() : std::min(mine.size(), std::max(threads, mine.size() / kRunsOfGroup));
    try {
      parallel_for_if(side_by_side, groups, [&](std::size_t k, int) {
        if (k > 0 && should_pause()) return;
        if (!in_lockstep) return advance(mine[k], should_pause);
        const std::size_t first = mine.size() * k / groups;
        advance_in_lockstep(std::span(mine).subspan(first, mine.size() * (k + 1) / groups - first),
                            should_pause);
      });
    } catch (const Interrupted&) {
      if (together_) throw;  // the other ranks are waiting for this one's rows
    }
  }

  template <class Pause>
  void advance(std::size_t i, const Pause& should_pause) {
    open(i).advance([&](const RunState& state) {
      observe(i, state);
      return !should_pause();
    });
    keep_state(slots_[i]);
  }

  // Each run that ends makes room for one that waits.
  template <class Pause>
  void advance_in_lockstep(std::span<const std::size_t> waiting, const Pause& should_pause) {
    const std::unique_ptr<BatchObjective> batch = requests_[waiting[0]].batch();
    std::vector<std::size_t> active;
    std::vector<Run*> runs;
    do {
      for (; active.size() < kLanes && !waiting.empty(); waiting = waiting.subspan(1))
        active.push_back(waiting[0]);
      runs.clear();
      for (const std::size_t i : active) runs.push_back(&open(i));
      evaluate_ahead(runs, *batch);
      std::erase_if(active, [&](std::size_t i) {
        const bool has_ended = slots_[i].run->advance([&](const RunState& state) {
          observe(i, state);
          return false;
        });
        if (has_ended) keep_state(slots_[i]);
        return has_ended;
      });
    } while (!(active.empty() && waiting.empty()) && !should_pause());
    for (const std::size_t i : active) keep_state(slots_[i]);
  }

  Run& open(std::size_t i) {
    Slot& slot = slots_[i];
    if (slot.run) return *slot.run;
    const RunRequest& request = requests_[i];
    slot.objective = request.objective(together_ ? team_ : solo_team());
    slot.run = std::make_unique<Run>(*slot.objective, request.start, request.settings);
    if (const std::string* fields = stored(i))
      restore_fields(*fields, [&](FieldVisitor& visitor) { slot.run->visit(visitor); });
    return *slot.run;
  }

  void observe(std::size_t i, const RunState& state) {
    const double done = share_done(state, requests_[i].settings);
    progress().add_step((done - std::exchange(slots_[i].done, done)) / own_runs(), state.value);
    if (requests_[i].is_observed && session_.context_.observe && !session_.context_.observe(state))
      declined_ = true;
  }

  // If a step is abandoned, this is not reached, and the last round's state stands.
  void keep_state(Slot& slot) {
    slot.state = slot.run->state();
    slot.moved = true;
    if (!slot.ended()) return;
    slot.run.reset();
    slot.objective.reset();
    progress().skip((1 - std::exchange(slot.done, 1)) / own_runs());
  }

  [[nodiscard]] Progress& progress() const { return *session_.context_.progress; }
  [[nodiscard]] bool is_mine(std::size_t i) const { return together_ || i % team_.size() == team_.rank(); }
  [[nodiscard]] double own_runs() const {
    return together_ ? static_cast<double>(slots_.size())
                     : std::ceil(static_cast<double>(slots_.size()) / static_cast<double>(team_.size()));
  }

  // Of the run's limit on steps or on shots.
  static double share_done(const RunState& state, const OptimizerSettings& settings) {
    const double by_steps =
        static_cast<double>(state.steps) / static_cast<double>(std::max<std::int64_t>(settings.steps, 1));
    const double by_shots = settings.shot_budget > 0
                                ? static_cast<double>(state.shots) / static_cast<double>(settings.shot_budget)
                                : 0;
    return std::max(by_steps, by_shots);
  }

  void begin_progress() {
    Progress::Stage stage{"training"};
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (!is_mine(i)) continue;
      Slot& slot = slots_[i];
      slot.done = slot.ended() ? 1 : share_done(slot.state, requests_[i].settings);
      stage.done += slot.done / own_runs();
      stage.steps += (1 - slot.done) * static_cast<double>(requests_[i].settings.steps);
      stage.step_seconds = requests_[i].step_seconds;
      if (!requests_[i].is_observed) stage.name = "baseline";
    }
    progress().begin(std::move(stage));
  }

  void gather() {
    session_.interrupted_ = session_.anyone(declined_ || stop_requested());
    const double began = now();
    if (session_.interrupted_)
      clear_stop();  // what remains is to save the result, which must not be abandoned
    const bool shares = team_.size() > 1 && !together_;
    // A job that ends before its first checkpoint is due never pays for one.
    const bool due = began >= session_.last_checkpoint_ + session_.interval_ || session_.interrupted_ ||
                     session_.has_progress_;
    if (!shares && !(due && (session_.saves() || session_.options_.simulator.is_on_gpu()))) {
      if (due) session_.last_checkpoint_ = began;
      return;
    }
    Json news = Json::array();
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      Slot& slot = slots_[i];
      if (!std::exchange(slot.moved, false)) continue;
      std::string& fields = session_.checkpoint_.runs[first_ + i];
      fields = store_fields(
          [&](FieldVisitor& visitor) { slot.run ? slot.run->visit(visitor) : slot.state.visit(visitor); });
      if (shares) news.push_back({i, fields});
    }
    if (shares) learn(team_.exchange(to_text(news)));
    session_.write_checkpoint();
    session_.has_progress_ = true;
    session_.last_checkpoint_ = now();
    if (session_.options_.checkpoint_every) return;
    // Checkpoints take at most a hundredth of the time. Ranks that take whole runs use rank 0's interval.
    session_.interval_ = std::max(session_.interval_, 100 * (now() - began));
    if (shares) session_.interval_ = std::stod(team_.exchange(std::to_string(session_.interval_)).front());
  }

  void learn(const std::vector<std::string>& messages) {
    for (std::size_t member = 0; member < messages.size(); ++member) {
      if (member == team_.rank()) continue;
      for (const Json& item : Json::parse(messages[member]))
        adopt(item[0], session_.checkpoint_.runs[first_ + item[0].get<std::size_t>()] = item[1]);
    }
  }

  Session& session_;
  Team& team_;
  const std::vector<RunRequest>& requests_;
  std::size_t first_;
  std::vector<Slot> slots_;
  bool together_;
  std::atomic<bool> declined_ = false;  // the observer asked to stop
};

std::vector<RunState> Session::run(const std::vector<RunRequest>& requests) {
  std::vector<RunState> results = Rounds(*this, requests).finish();
  next_run_ += requests.size();
  context_.progress->begin({"finishing"});
  return results;
}

}  // namespace qnag
