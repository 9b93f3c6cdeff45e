#include "cli/summary.h"

namespace qnag::cli {

Command train_command() {
  using Type = Flag::Type;
  const std::vector<Flag> own = {
      {"table", Type::text, "", "A CSV file (default: the built-in Iris)", "", true},
      {"--label", Type::text, "COLUMN",
       "The column to predict (default: the last, if it is text or named label, class, target or y)"},
      {"--drop", Type::repeated, "COLUMN,...", "Columns to leave out"},
      {"--keep", Type::repeated, "COLUMN,...", "Columns to use even if they seem only to number the rows"},
      {"--text", Type::repeated, "COLUMN,...", "Columns whose numbers are categories"},
      {"--regress", Type::toggle, "", "Predict a number, not a class"},
      {"--holdout", Type::number, "F", "The share of rows kept for testing (default 0.2, or 0 with --cv)"},
      {"--cv", Type::number, "K", "Score by K-fold cross-validation"},
      {"--group", Type::text, "COLUMN",
       "Rows with the same value, such as one patient's, stay on one side of every split"},
      {"--weight", Type::text, "COLUMN", "How much each row counts, in training and in the scores"},
      {"--balance", Type::toggle, "", "Give each class the same total weight"},
      {"--penalty", Type::number, "X",
       "The penalty's strength (default: chosen from 0.25 to 81 by validation)"},
      {"--start-width", Type::number, "X",
       "Scales the random start (default: chosen with the penalty, or else 1)"},
      {"--model", Type::text, "NAME", "quantum (default), logistic or least-squares"},
      {"--qubits", Type::number, "N", "Default: 4, or 6 above 4 classes, or 8 above 16"},
      {"--layers", Type::number, "N", "Default 3"},
      {"--circuit", Type::text, "FILE",
       "Your OpenQASM circuit as the model, or zz or amplitude for a built-in encoding"},
      {"--inputs", Type::text, "PATTERN",
       "The circuit's inputs that take features, such as 'x*'; the others are trained"},
      {"--batch", Type::number, "ROWS",
       "Rows a step; 0 for all (default: all up to 20000 training rows, then 32)"},
      explain_flag(),
  };
  return {"train",
          "Train a quantum classifier or regressor on a table",
          {"qnag train", "qnag train penguins.csv --label species --cv 5",
           "qnag train houses.csv --label price --regress"},
          joined({own, table_flags(),
                  optimizer_flags("200; 1000 for a linear model; more with minibatches", "random"),
                  hardware_flags("Shots for each circuit, or auto for a growing number (default: exact)")}),
          optimize_and_show};
}

}  // namespace qnag::cli
