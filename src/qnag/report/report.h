#pragma once

#include <string>

#include "qnag/base/json.h"

namespace qnag {

/// One HTML page that needs no network. `data` has a "title", a "finding", the "command", the "runs", and a
/// key for each further panel; the scripts in assets/ say what each holds.
std::string render_report(const Json& data);

}  // namespace qnag
