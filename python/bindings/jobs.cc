#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

#include <algorithm>
#include <mutex>

#include "bindings.h"
#include "qnag/commands/commands.h"
#include "qnag/commands/request_file.h"
#include "qnag/commands/result_forms.h"
#include "qnag/jobs/jobs.h"
#include "qnag/optimize/finite_differences.h"
#include "qnag/problems/circuit_hints.h"
#include "qnag/problems/energy.h"
#include "qnag/report/report.h"
#include "qnag/stored/input_object.h"
#include "request.h"

namespace qnag::python {
namespace {

using Callback = std::optional<std::function<bool(std::int64_t, Vector, double)>>;

/// (point, whether a gradient is wanted, shots) -> (value, gradient or nothing)
using Function = std::function<std::pair<double, std::optional<Vector>>(Vector, bool, std::uint64_t)>;

/// (points, shots) -> values, in one job
using Batched = std::function<Vector(std::vector<Vector>, std::uint64_t)>;

struct OwnFunction {
  Function function;
  bool is_noisy = false;
  bool has_gradient = false;
  std::optional<std::uint64_t> circuits_for_gradient;  // if it takes shots
  std::uint64_t bases = 1;  // in which each circuit is measured, with all its shots
  std::optional<std::pair<Circuit, Batched>> shiftable;
};

class PythonObjective : public Objective {
 public:
  PythonObjective(const OwnFunction& own, std::size_t parameters, Bounds bounds)
      : own_(own), bounds_(std::move(bounds)) {
    if (own.shiftable) variations_ = variations_of(own.shiftable->first);
    if (own.is_noisy && !own.has_gradient) variations_.assign(parameters, {NAN});
  }

  [[nodiscard]] std::vector<Variation> variations() const override { return variations_; }

  double sample_rises(std::span<const double> point, const Brackets& brackets, std::span<double> rises,
                      const Draw& draw) override {
    if (!own_.shiftable) return Objective::sample_rises(point, brackets, rises, draw);
    std::vector<Vector> points = {{point.begin(), point.end()}};
    const auto is_shifted = [&](std::size_t i) { return brackets.high[i] > brackets.low[i]; };
    for (std::size_t i = 0; i < point.size(); ++i) {
      if (!is_shifted(i)) continue;
      for (const double end : {brackets.high[i], brackets.low[i]})
        points.emplace_back(point.begin(), point.end())[i] = end;
    }
    const Vector values = own_.shiftable->second(points, draw.shots);
    for (std::size_t i = 0, next = 1; i < point.size(); ++i) {
      rises[i] = is_shifted(i) ? values.at(next) - values.at(next + 1) : 0;
      next += is_shifted(i) ? 2 : 0;
    }
    return values.at(0);
  }

  double evaluate(std::span<const double> point, std::span<double> gradient) override {
    return sample(point, gradient, {});
  }

  double sample(std::span<const double> point, std::span<double> gradient, const Draw& draw) override {
    const auto [value, slopes] = own_.function({point.begin(), point.end()}, !gradient.empty(), draw.shots);
    if (gradient.empty()) return value;
    if (!slopes) {
      finite_differences([&](const Vector& at) { return own_.function(at, false, 0).first; }, point, value,
                         bounds_, gradient);
      return value;
    }
    if (slopes->size() != gradient.size())
      reject("the gradient has {} entries, but there are {} parameters", slopes->size(), gradient.size());
    std::ranges::copy(*slopes, gradient.begin());
    return value;
  }

  std::uint64_t shots_taken(const Draw& draw, bool with_gradient) override {
    return draw.shots * own_.bases * (1 + (with_gradient ? own_.circuits_for_gradient.value_or(0) : 0));
  }
  [[nodiscard]] bool has_exact_value() const override { return !own_.circuits_for_gradient; }

 private:
  const OwnFunction& own_;
  Bounds bounds_;
  std::vector<Variation> variations_;
};

/// Values, gradient norms, evaluations and shots, by step.
using Series = std::vector<decltype(to_array(Vector()))>;

// The caller's side of a job, and what the job leaves behind.
class Job {
 public:
  Job(const Note& note, Callback callback) : callback_(std::move(callback)), context_(context_for(note)) {
    context_.returns_report = true;
    if (callback_) context_.observe = [this](const RunState& state) { return goes_on(state); };
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  // The result and the report's data, as JSON, and each run's history.
  using Answer = std::tuple<std::string, std::string, std::vector<Series>>;

  Answer run(const std::function<Outcome(const JobContext&)>& job) {
    Outcome outcome;
    run_released([&] { outcome = job(context_); });
    callback_.reset();
    if (interrupt_) std::rethrow_exception(std::exchange(interrupt_, nullptr));
    with_extras_ = std::move(outcome.with_extras);
    std::vector<Series> histories;
    for (History& history : outcome.histories) {
      Series& series = histories.emplace_back();
      for (Vector* values : {&history.values, &history.gradient_norms, &history.evaluations, &history.shots})
        series.push_back(to_array(std::move(*values)));
    }
    return {outcome.json, outcome.report_data, histories};
  }

  // For a job that writes no folder.
  Answer run_in_memory(const Request& request, const std::function<Outcome(Session&)>& job) {
    request_ = std::get<MinimizeRequest>(request.job);
    return run([&](const JobContext& context) {
      Session& session = session_.emplace(Session::in_memory(command_of(request.job), request_.run, context));
      return session.outlive_device([&] { return job(session); });
    });
  }

  // The result and the report's data again, now with the references and perhaps the report.
  std::pair<std::string, std::string> with_extras(bool report) {
    Outcome outcome;
    run_released([&] {
      const std::scoped_lock lock(mutex_);
      outcome = with_extras_({.references = true, .report = report});
    });
    return {outcome.json, outcome.report_data};
  }

  [[nodiscard]] bool has_extras() const { return with_extras_ != nullptr; }
  [[nodiscard]] const MinimizeRequest& request() const { return request_; }
  [[nodiscard]] std::string progress() const { return context_.progress->line(); }

 private:
  bool goes_on(const RunState& state) {
    try {
      return state.steps == 0 || !callback_ || (*callback_)(state.steps, state.point, state.value);
    } catch (const nb::python_error& error) {
      const nb::gil_scoped_acquire lock;
      if (!error.matches(PyExc_KeyboardInterrupt)) throw;
      interrupt_ = std::current_exception();
      return false;
    }
  }

  Callback callback_;
  JobContext context_;
  std::exception_ptr interrupt_;  // that came during the callback; the run must first store where it stands
  MinimizeRequest request_;
  std::optional<Session> session_;
  std::function<Outcome(const Extras&)> with_extras_;
  std::mutex mutex_;
};

// The plain options come as JSON, and each input that is in memory as its object, by the option's key.
JobRequest request_of(const std::string& settings, std::map<std::string, InputObject::Value> objects) {
  JobRequest request = request_from_json(parse_json(settings, "settings"));
  for (const Option& option : options_of(request)) {
    const auto found = objects.find(option.key());
    if (found == objects.end()) continue;
    const auto object = std::make_shared<const InputObject>(InputObject{std::move(found->second)});
    *std::get<Source*>(option.field) = {.path = object->name(), .object = object};
  }
  return request;
}

void bind_requests(nb::module_& module) {
  using Ends = nb::ndarray<const int, nb::shape<-1, 2>, nb::c_contig, nb::device::cpu>;
  nb::class_<GraphEntries>(module, "Graph")
      .def("__init__", [](GraphEntries* graph, const std::vector<std::string>& nodes, const Ends& ends,
                          const InArray& weights) {
        if (weights.size() != ends.shape(0)) reject("each edge needs one weight");
        new (graph) GraphEntries{nodes};
        for (std::size_t i = 0; i < weights.size(); ++i)
          graph->edges.push_back({ends(i, 0), ends(i, 1), weights.data()[i]});
      });
  nb::class_<Request>(module, "Request")
      .def("__init__", [](Request* request, const std::string& settings,
                          std::map<std::string, InputObject::Value> objects) {
        new (request) Request{request_of(settings, std::move(objects))};
      });
}

}  // namespace

void bind_jobs(nb::module_& module) {
  bind_requests(module);
  const auto none = nb::arg().none();
  module.def("version", version);
  module.def("devices", [] { return json_of(list_devices()); });
  module.def("option_help", [](const std::string& command) {
    JobRequest request = request_for(command);
    std::vector<std::pair<std::string, std::string>> help;
    for (const Option& option : options_of(request)) help.emplace_back(option.key(), option.help);
    return help;
  });
  module.def("render_report",
             [](const std::string& data) { return render_report(parse_json(data, "report")); });
  nb::class_<OwnFunction>(module, "OwnFunction")
      .def(nb::init<Function, bool, bool, std::optional<std::uint64_t>, std::uint64_t,
                    std::optional<std::pair<Circuit, Batched>>>(),
           nb::arg(), nb::arg(), nb::arg(), none, nb::arg(), none);
  nb::class_<Job>(module, "Job")
      .def(nb::init<const Note&, Callback>(), nb::arg(), none)
      .def_prop_ro("progress", &Job::progress)
      .def_prop_ro("has_extras", &Job::has_extras)
      .def("with_extras", &Job::with_extras)
      .def("run_in_folder",
           [](Job& job, const Request& request) {
             return job.run([&](const JobContext& context) { return run_job(request.job, context); });
           })
      .def("resume",
           [](Job& job, const std::string& folder, const std::string& device) {
             return job.run([&](const JobContext& context) { return resume_job({folder, device}, context); });
           })
      .def("minimize",
           [](Job& job, const Request& request) {
             return job.run_in_memory(request,
                                      [&](Session& session) { return run_command(job.request(), session); });
           })
      .def("minimize_energy",
           [](Job& job, const Request& request, const EnergyProblem& problem) {
             return job.run_in_memory(request, [&](Session& session) {
               const SimulatorOptions simulator = session.options().simulator.over();
               const bool has_moved = simulator.device != problem.simulator.device;
               return minimize_problem(
                   session,
                   has_moved ? EnergyProblem(problem.circuit, problem.observable, simulator) : problem,
                   "an observable");
             });
           })
      .def("minimize_function", [](Job& job, const Request& request, const OwnFunction& own,
                                   const std::vector<std::string>& names) {
        return job.run_in_memory(request, [&](Session& session) {
          const auto make = [&](Team&) {
            return std::make_unique<PythonObjective>(own, names.size(), session.options().bounds);
          };
          return minimize_objective(session,
                                    {make, names, own.is_noisy, own.circuits_for_gradient.has_value()});
        });
      });
}

}  // namespace qnag::python
