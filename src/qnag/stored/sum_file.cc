#include "qnag/stored/sum_file.h"

#include "qnag/stored/circuit_file.h"
#include "qnag/stored/noise_file.h"

namespace qnag {
namespace {

struct ReadoutWriter {
  Json operator()(const Observable& observable) const {
    return {{"observable", print_observable(observable)}};
  }
  Json operator()(const Output& fidelity) const {
    if (fidelity.target_circuit) return {{"target_circuit", circuit_to_json(*fidelity.target_circuit)}};
    return {{"target", amplitudes_to_json(*fidelity.target)}};
  }
  Json operator()(const Cvar& cvar) const {
    return {{"qubits", cvar.qubits}, {"costs", cvar.costs}, {"alpha", cvar.alpha}};
  }
};

decltype(ObjectiveSum::Term::readout) readout_from_json(const Json& term, const std::string& source) {
  if (term.contains("observable")) return parse_observable(term["observable"].get<std::string>(), source);
  if (term.contains("costs")) return Cvar{term.at("qubits"), term["costs"], term.at("alpha")};
  Output fidelity{.kind = Output::Kind::fidelity};
  if (term.contains("target_circuit")) {
    fidelity.target_circuit =
        std::make_shared<const Circuit>(circuit_from_json(term["target_circuit"], source));
  } else {
    fidelity.target = amplitudes_from_json(term.at("target"));
  }
  return fidelity;
}

}  // namespace

Json sum_to_json(const ObjectiveSum& sum) {
  if (!sum.own_terms.empty())
    reject(
        "a checkpoint cannot hold an Objective of your own, so this sum can have no run folder; leave out "
        "out=");
  Json json = {{"kind", "qnag sum"}, {"parameters", sum.parameters}, {"constant", sum.constant}};
  for (const Circuit& circuit : sum.circuits) json["circuits"].push_back(circuit_to_json(circuit));
  for (const auto& [weight, circuit, readout, simulator] : sum.terms) {
    Json term = {{"weight", weight},
                 {"circuit", circuit},
                 {"shots", simulator.shots},
                 {"noise", simulator.noise.text},
                 {"precision", simulator.precision == Precision::single ? "single" : "double"},
                 {"method", simulator.method},
                 {"device", simulator.device}};
    term.update(std::visit(ReadoutWriter(), readout));
    json["terms"].push_back(std::move(term));
  }
  return json;
}

ObjectiveSum sum_from_json(const Json& json, const std::string& source) {
  ObjectiveSum sum{.parameters = json.at("parameters"), .constant = json.at("constant")};
  for (const Json& circuit : json.at("circuits")) sum.circuits.push_back(circuit_from_json(circuit, source));
  for (const Json& term : json.at("terms")) {
    const SimulatorOptions simulator{
        .noise = read_noise(term.at("noise")),
        .precision = term.at("precision") == "single" ? Precision::single : Precision::double_,
        .method = term.at("method"),
        .device = term.at("device"),
        .shots = term.at("shots")};
    sum.terms.push_back({term.at("weight"), term.at("circuit"), readout_from_json(term, source), simulator});
    if (sum.terms.back().circuit >= sum.circuits.size())
      reject("{}: the file is damaged: a term's circuit is not there", source);
  }
  return sum;
}

}  // namespace qnag
