#include <nanobind/stl/function.h>

#include "bindings.h"
#include "qnag/base/files.h"
#include "qnag/commands/commands.h"
#include "qnag/stored/model_file.h"
#include "request.h"

namespace qnag::python {
namespace {

/// A name; numbers, or indices of categories; and the categories, for text.
using ColumnData = std::tuple<std::string, InArray, std::optional<std::vector<std::string>>>;

Column column_of(const ColumnData& data) {
  const auto& [name, values, categories] = data;
  return {name,
          {view(values).begin(), view(values).end()},
          categories.has_value(),
          categories.value_or(std::vector<std::string>())};
}

// Text that is plainly dates or measurements is read as a file's would be. A few codes such as "1" and "2"
// are text because the user made them so.
Column read_if_measured(Column column) {
  if (!column.is_text) return column;
  const ColumnReader reader(column, "X");
  const Survey& survey = reader.survey(0);
  const bool has_fractions = survey.conventions.only_first + survey.conventions.only_second > 0;
  const bool are_numbers = survey.has_many_values() && (has_fractions || survey.distinct_values > 31) &&
                           survey.padded_numbers + survey.long_numbers == 0;
  return survey.is_measured() && (survey.is_date || are_numbers) ? reader.numbers(0) : column;
}

std::vector<Column> columns_for(const Model& model, const std::vector<ColumnData>& data) {
  std::vector<Column> columns;
  for (const FeatureColumn& wanted : model.features.columns) {
    Column& column = columns.emplace_back(column_of(data.at(columns.size())));
    if (column.is_text && !wanted.is_text) column = ColumnReader(column, "X").numbers(0, wanted.format);
  }
  return columns;
}

}  // namespace

void bind_models(nb::module_& module) {
  nb::enum_<ClassType>(module, "ClassType")
      .value("text", ClassType::text)
      .value("integer", ClassType::integer)
      .value("real", ClassType::real)
      .value("boolean", ClassType::boolean);

  nb::class_<Model>(module, "Model")
      .def_static("load", load_model)
      .def("save",
           [](const Model& model, const std::string& path) {
             write_atomically(path, to_text(model_to_json(model), true));
           })
      .def_ro("classes", &Model::classes)
      .def_ro("class_type", &Model::class_type)
      .def_prop_ro("has_header", [](const Model& model) { return model.features.has_header; })
      .def_prop_ro("columns",
                   [](const Model& model) {
                     std::vector<std::pair<std::string, bool>> columns;
                     for (const FeatureColumn& column : model.features.columns)
                       columns.emplace_back(column.name, column.is_text);
                     return columns;
                   })
      .def("predict",
           [](Model model, const std::vector<ColumnData>& data, const std::string& method,
              const std::string& device) {
             model.simulator.method = method;
             model.simulator.device = device;
             if (!model.network.circuit && (method != "auto" || device != "cpu"))
               reject("a {} model has no circuit, so method and device do not apply", model.name);
             const std::vector<Column> columns = columns_for(model, data);
             Predictions found;
             run_released([&] {
               found = predict(model, columns, all_rows(columns.at(0).values.size()),
                               {.probabilities = true, .scores = true});
             });
             return std::tuple(to_array(std::move(found.values)), to_array(std::move(found.probabilities)),
                               to_array(std::move(found.scores)));
           })
      .def("__getstate__", [](const Model& model) { return to_text(model_to_json(model)); })
      .def("__setstate__", [](Model& model, const std::string& state) {
        new (&model) Model(model_from_json(parse_json(state, "model"), "model"));
      });

  module.def("fit", [](const std::vector<ColumnData>& features, const std::vector<bool>& are_categories,
                       const ColumnData& label, ClassType class_type, const InArray& weights, bool has_names,
                       const Request& asked, const Note& note) {
    TrainingTable table{.label = column_of(label),
                        .class_type = class_type,
                        .weights = {view(weights).begin(), view(weights).end()},
                        .has_header = has_names,
                        .case_rule = CaseRule::keep};
    for (std::size_t i = 0; i < features.size(); ++i)
      table.features.push_back(are_categories.at(i) ? column_of(features[i])
                                                    : read_if_measured(column_of(features[i])));
    keep_usable_rows(table);
    Trained trained;
    run_released([&] {
      auto request = std::get<TrainRequest>(asked.job);
      Session session = Session::in_memory("train", request.run, context_for(note));
      trained = session.outlive_device([&] { return train_on(table, request, session, false); });
    });
    Outcome& outcome = trained.outcome;
    return std::tuple(outcome.json, std::move(trained.model),
                      std::move(outcome.histories[outcome.result.best_run].values));
  });
}

}  // namespace qnag::python
