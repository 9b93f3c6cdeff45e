#include "qnag/learn/examples.h"
#include "qnag/table/matching.h"
#include "qnag/table/training_table.h"
#include "target.h"

// The first byte chooses among the flags.
void qnag::fuzz::read(std::string_view text) {
  if (text.empty()) return;
  const auto flags = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);

  const ColumnChoices choices{.case_rule = (flags & 1U) != 0 ? CaseRule::fold : CaseRule::ask,
                              .regress = (flags & 2U) != 0};
  const TrainingTable table = choose_columns({parse_cells(text, "fuzz", {}), CellChoices{}}, choices);
  const RowList rows = all_rows(table.rows());
  const FeatureMap map =
      fit_features(table.features, rows, (flags & 4U) != 0 ? Scaling::min_max : Scaling::unit_row, true);
  check(all_finite(table.label.values) && all_finite(encode_features(map, table.features, rows).values));
  take_matching_columns(
      map,
      {parse_cells(text, "fuzz", {.known_names = map.names(), .keeps_empty_rows = true}), CellChoices{}});
  const Split split = Examples(table, {}).splitter(flags).hold_out(rows, 0.3);
  check(!split.train.empty() && split.train.size() + split.test.size() == rows.size());
}
