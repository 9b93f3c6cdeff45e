// For each job, which is a line of JSON on stdin, this times `auto` and every method that can run it quickly.
// It prints those times with the work that each method assessed, for `cost_model.py`.

#include <algorithm>
#include <iostream>

#include "qnag/base/interrupt.h"
#include "qnag/base/json.h"
#include "qnag/base/threads.h"
#include "qnag/qasm/qasm.h"
#include "qnag/simulate/counts.h"
#include "qnag/simulate/simulation.h"

namespace qnag::bench {
namespace {

using Run = std::function<void()>;

class Job {
 public:
  explicit Job(const Json& written)
      : kind_(written.at("kind")),
        circuit_(parse_qasm(written.at("qasm").get<std::string>(), "job").circuit),
        observable_(parse_observable(written.at("observable").get<std::string>(), "job")),
        point_(written.at("point").get<Vector>()),
        options_{.noise = parse_rates(written.at("noise").get<std::string>()), .shots = written.at("shots")} {
    if (kind_ == "value" || kind_ == "counts") circuit_ = bind_inputs(circuit_, std::exchange(point_, {}));
    if (kind_ == "batch") usage_ = {.row_inputs = point_.size(), .rows = kBlockRows};
  }

  void use(std::string_view method) { options_.method = method; }
  [[nodiscard]] std::size_t rows() const { return usage_.rows; }

  [[nodiscard]] Choice choose() const {
    if (kind_ == "counts") return choose_for_counts(circuit_, {}, {options_.shots, 0, options_});
    return Simulation(circuit_, {&observable_, 1}, options_, usage_).choice();
  }

  // Each time has an observable of its own, so that no method can use what it kept from the last.
  [[nodiscard]] Run compile() {
    observable_.terms.front().weight += 1e-6;
    if (kind_ == "counts") return [this] { sample_counts(circuit_, {}, {options_.shots, 0, options_}); };
    const Simulation simulation(circuit_, {&observable_, 1}, options_, usage_);
    if (kind_ == "estimate") {
      return [this, simulation, estimator = std::make_shared<Estimator>(simulation.estimator()),
              point = point_]() mutable {
        Random random(0, Purpose::shots);
        for (double& entry : point) entry += 0.01;  // so that nothing is known from the run before
        estimator->readouts(point, options_.shots, random);
      };
    }
    const std::shared_ptr<BlockEvaluator> evaluator = simulation.evaluator();
    if (kind_ == "batch") return [this, simulation, evaluator] { run_batch(*evaluator); };
    return [this, simulation, evaluator, gradient = point_]() mutable {
      evaluate_point(*evaluator, point_, gradient);
    };
  }

 private:
  void run_batch(BlockEvaluator& evaluator) const {
    for (std::size_t i = 0; i < point_.size(); ++i)
      std::fill_n(evaluator.inputs() + i * kBlockRows, kBlockRows, point_[i]);
    evaluator.differentiate(kBlockRows, [&](std::size_t first, std::size_t count) {
      std::fill_n(evaluator.cotangents() + first, count, 1);
    });
  }

  std::string kind_;
  Circuit circuit_;
  Observable observable_;
  Vector point_;
  SimulatorOptions options_;
  Usage usage_;
};

double least_seconds(const Run& run) {
  constexpr double kPatience = 0.006;
  const double deadline = now() + kPatience;
  double least = HUGE_VAL;
  for (int runs = 0; now() < deadline || (runs < 2 && least < 0.03); ++runs) {
    const double began = now();
    run();
    least = std::min(least, now() - began);
  }
  return least;
}

// A method that is assessed as far slower than the limit is not worth the wait.
Json time_method(Job& job, double max_seconds) {
  const Choice choice = job.choose();
  const auto rows = static_cast<double>(job.rows());
  if (choice.cost.setup_cycles + rows * choice.cost.cycles > max_seconds * kCyclesASecond) return nullptr;
  Json times = {{"method", choice.method->name}, {"rows", rows}, {"work", Json::array()}};
  for (const auto& [rate, amount] : choice.cost.work)
    times["work"].push_back({rate->name, rate->cycles, rate->paid == Paid::once, amount});
  times["first"] = least_seconds([&] { job.compile()(); });
  times["again"] = least_seconds(job.compile());
  return times;
}

Json time_methods(Job job) {
  constexpr double kMaxSeconds = 0.3;
  constexpr double kHopelessRatio = 60;
  Json all = {{"auto", time_method(job, kMaxSeconds)}};
  if (all["auto"].is_null()) return nullptr;
  const double first = all["auto"]["first"];
  for (const Method& method : method_table()) {
    try {
      job.use(method.name);
      const Json times = time_method(job, std::min(2 * kMaxSeconds, kHopelessRatio * first));
      if (!times.is_null()) all[method.name] = times;
    } catch (const InputError&) {
      continue;  // it refuses this job
    }
  }
  return all;
}

}  // namespace
}  // namespace qnag::bench

int main() try {
  using namespace qnag;
  set_thread_count(1);
  for (std::string line; std::getline(std::cin, line);) {
    Json times;
    try {
      times = bench::time_methods(bench::Job(Json::parse(line)));
    } catch (const InputError& error) {
      times = error.what();
    }
    std::cout << to_text(times) << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
