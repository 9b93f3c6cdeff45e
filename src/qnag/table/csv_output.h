#pragma once

#include <string>
#include <string_view>

namespace qnag {

/// Text as one CSV cell. What a spreadsheet would run as a formula gets a leading apostrophe; numbers do not.
std::string csv_cell(std::string_view text);

}  // namespace qnag
