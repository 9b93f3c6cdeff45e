#include "qnag/table/csv_output.h"

#include <csv.h>

#include "qnag/base/text.h"

namespace qnag {

std::string csv_cell(std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0 && !parse_number(text);
  std::string cell = (formula ? "'" : "") + std::string(text);
  // Spreadsheets in many locales split on semicolons and tabs too.
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  std::string quoted(2 * cell.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
  return quoted;
}

}  // namespace qnag
