#include "cli/summary.h"

namespace qnag::cli {

Command resume_command() {
  return {"resume",
          "Continue a run from its checkpoint",
          {"qnag resume runs/digits-1"},
          {{"run", Flag::Type::text, "", "The run's folder"},
           device_flag("the run's own if it is there, or else cpu")},
          [](const Request& request) {
            return show_outcome(resume_job(request.settings.run, request.context, request.settings.device),
                                request);
          }};
}

}  // namespace qnag::cli
