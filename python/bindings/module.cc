#include <exception>

#include "bindings.h"
#include "qnag/base/interrupt.h"
#include "qnag/base/threads.h"

namespace qnag::python {

void run_released(const std::function<void()>& work) {
  std::optional<nb::python_error> signalled;
  std::exception_ptr failure;
  {
    const StopPoll poll([&signalled] {
      const nb::gil_scoped_acquire acquire;
      if (signalled || PyErr_CheckSignals() == 0) return false;
      signalled.emplace();
      return true;
    });
    const nb::gil_scoped_release release;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
  }
  if (signalled) {
    clear_stop();
    throw std::move(*signalled);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace qnag::python

NB_MODULE(_core, module) {
  using namespace qnag;
  using namespace qnag::python;
  nb::set_leak_warnings(false);  // objects that outlive the interpreter, as in a cache, are no leak
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  module.def("set_threads", set_thread_count);
  bind_circuits(module);
  bind_simulations(module);
  bind_function(module);
  bind_jobs(module);
  bind_models(module);
  bind_molecules(module);
  bind_noise(module);
  bind_sums(module);
}
