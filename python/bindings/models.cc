#include <nanobind/stl/function.h>

#include "bindings.h"
#include "qnag/base/files.h"
#include "qnag/jobs/commands.h"
#include "qnag/jobs/model_file.h"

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

std::vector<Column> columns_of(const std::vector<ColumnData>& data) {
  std::vector<Column> columns(data.size());
  std::ranges::transform(data, columns.begin(), column_of);
  return columns;
}

}  // namespace

void bind_models(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def_static("load", load_model)
      .def("save",
           [](const Model& model, const std::string& path) {
             write_atomically(path, to_text(model_to_json(model), true));
           })
      .def_ro("classes", &Model::classes)
      .def_prop_ro("has_header", [](const Model& model) { return model.features.has_header; })
      .def_prop_ro("columns",
                   [](const Model& model) {
                     std::vector<std::pair<std::string, bool>> columns;
                     for (const FeatureColumn& column : model.features.columns)
                       columns.emplace_back(column.name, column.is_text);
                     return columns;
                   })
      .def("predict",
           [](const Model& model, const std::vector<ColumnData>& data) {
             const std::vector<Column> columns = columns_of(data);
             Predictions found;
             run_released([&] {
               found =
                   predict(model, columns, all_rows(columns.at(0).values.size()), {.probabilities = true});
             });
             return std::pair(to_array(std::move(found.values)), to_array(std::move(found.probabilities)));
           })
      .def("__getstate__", [](const Model& model) { return to_text(model_to_json(model)); })
      .def("__setstate__", [](Model& model, const std::string& state) {
        new (&model) Model(model_from_json(parse_json(state, "model"), "model"));
      });

  module.def("fit", [](const std::vector<ColumnData>& features, const ColumnData& label, bool has_names,
                       const std::string& settings, const std::function<void(const std::string&)>& note) {
    const TrainingTable table{.features = columns_of(features),
                              .label = column_of(label),
                              .has_header = has_names,
                              .case_rule = CaseRule::keep};
    Trained trained;
    run_released([&] {
      Session session(settings_from_json(parse_json(settings, "settings")), {.note = note});
      session.keep_no_folder();
      trained = train_on(table, session, false);
    });
    return std::pair(to_text(trained.outcome.result), std::move(trained.model));
  });
}

}  // namespace qnag::python
