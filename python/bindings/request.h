#pragma once

#include "qnag/commands/requests.h"

namespace qnag::python {

/// A job's request as Python holds it.
struct Request {
  JobRequest job;
};

}  // namespace qnag::python
