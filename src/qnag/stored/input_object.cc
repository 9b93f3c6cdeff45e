#include "qnag/stored/input_object.h"

#include <array>

#include "qnag/problems/molecule/fcidump.h"
#include "qnag/stored/circuit_file.h"
#include "qnag/stored/sum_file.h"

namespace qnag {
namespace {

struct ObjectWriter {
  std::string operator()(const Circuit& circuit) const { return to_text(circuit_to_json(circuit)); }
  std::string operator()(const Observable& observable) const { return print_observable(observable); }
  std::string operator()(const Molecule& molecule) const { return print_fcidump(molecule, true); }
  std::string operator()(const ObjectiveSum& sum) const { return to_text(sum_to_json(sum)); }
  std::string operator()(const GraphEntries& graph) const {
    Json edges = Json::array();
    for (const auto& [from, to, weight] : graph.edges) edges.push_back({from, to, weight});
    return to_text({{"kind", "qnag graph"}, {"nodes", graph.nodes}, {"edges", std::move(edges)}});
  }
};

GraphEntries graph_from_json(const Json& json) {
  GraphEntries graph{json.at("nodes")};
  for (const Json& edge : json.at("edges")) graph.edges.push_back({edge.at(0), edge.at(1), edge.at(2)});
  return graph;
}

}  // namespace

std::string InputObject::name() const {
  constexpr std::array kNames = {"circuit", "observable", "molecule", "graph", "sum"};
  return kNames[value.index()];
}

std::string object_to_text(const InputObject& object) { return std::visit(ObjectWriter(), object.value); }

std::shared_ptr<const InputObject> object_from_text(const std::string& text, const std::string& source) {
  const bool is_sum = text.starts_with(R"({"kind":"qnag sum")");
  if (!is_sum && !text.starts_with(R"({"kind":"qnag graph")")) return nullptr;
  const Json json = parse_json(text, source);
  return read_fields(source, [&] {
    return std::make_shared<const InputObject>(is_sum ? InputObject{sum_from_json(json, source)}
                                                      : InputObject{graph_from_json(json)});
  });
}

}  // namespace qnag
