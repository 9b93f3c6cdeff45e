#include "qnag/circuit/transform.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"

namespace qnag {
namespace {

constexpr double kTolerance = 1e-5;

// A matrix that keeps the length of two vectors with no pattern is unitary, but for a chance that is not
// worth the cube of its size.
void require_unitary(const Amplitudes& matrix, std::size_t size) {
  for (const double turn : {1.0, 2.0}) {
    Amplitudes probe(size);
    for (std::size_t j = 0; j < size; ++j) probe[j] = std::polar(1.0, turn * std::pow(j + 1.5, 1.5));
    Amplitudes back(size);
    for (std::size_t i = 0; i < size; ++i) {
      const Amplitude* const row = &matrix[i * size];
      const Amplitude image = std::inner_product(probe.begin(), probe.end(), row, Amplitude());
      for (std::size_t j = 0; j < size; ++j) back[j] += std::conj(row[j]) * image;
    }
    for (std::size_t j = 0; j < size; ++j) {
      if (!(std::abs(back[j] - probe[j]) < kTolerance * std::sqrt(size)))
        reject("a {0} x {0} matrix is given as a gate, but is not unitary", size);
    }
  }
}

void require_untouched(const Circuit& circuit, const std::vector<int>& qubits) {
  const auto check = [&](int qubit) {
    if (std::ranges::count(qubits, qubit) > 0)
      reject("a state can be loaded only on unused qubits, but qubit {} has been used", qubit);
  };
  for (const Operation& operation : circuit.operations) operation.for_each_qubit(check);
}

void check_evolution(const Transform& transform) {
  const std::size_t terms = transform.generator->terms.size();
  if (transform.angles.size() != 1 && transform.angles.size() != terms)
    reject("an evolution of {} takes one time or one for each", counted(terms, "term"));
  if (transform.generator->qubits() > std::ssize(transform.qubits))
    reject("an evolution's terms name more qubits than it has");
}

void check_entries(const Transform& transform) {
  const bool is_load = transform.kind == Transform::Kind::load;
  if (transform.qubits.empty() || transform.qubits.size() > (is_load ? 40 : 20))
    reject("{} cannot act on {}", transform.name(), counted(transform.qubits.size(), "qubit"));
  if (transform.array >= 0) return;
  const std::size_t given = transform.entries ? transform.entries->size() : transform.angles.size();
  if (given != transform.entry_count() || (!is_load && !transform.entries)) {
    reject("{} on {} takes {} numbers, not {}", transform.name(), counted(transform.qubits.size(), "qubit"),
           transform.entry_count(), given);
  }
  if (!transform.entries) return;
  if (is_load) return require_normalized(*transform.entries, "a loaded state");
  require_unitary(*transform.entries, bit(static_cast<int>(transform.qubits.size())));
}

}  // namespace

void require_distinct_qubits(const Circuit& circuit, std::string_view what, std::vector<int> qubits,
                             const Controls& controls) {
  for (const ControlQubit& control : controls) qubits.push_back(control.qubit);
  std::ranges::sort(qubits);
  for (const int qubit : qubits) {
    if (qubit < 0 || qubit >= circuit.qubits)
      reject("{} acts on qubit {}, but this circuit has qubits 0 to {}", what, qubit, circuit.qubits - 1);
  }
  if (const auto twice = std::ranges::adjacent_find(qubits); twice != qubits.end())
    reject("{} is given qubit {} twice", what, *twice);
}

void require_normalized(std::span<const Amplitude> state, std::string_view what) {
  double squares = 0;
  for (const Amplitude amplitude : state) squares += std::norm(amplitude);
  if (!(std::abs(squares - 1) < 2 * kTolerance))
    reject("{} has length {:.8g}, but must have length 1", what, std::sqrt(squares));
}

void append_transform(Circuit& circuit, Transform transform, const Controls& controls) {
  constexpr std::size_t kMaxEvolutionControls = 10;  // each doubles its terms
  require_distinct_qubits(circuit, transform.name(), transform.qubits, controls);
  if (std::ranges::any_of(transform.angles, [&](Expr angle) { return angle >= circuit.angles.size(); }))
    reject("an angle of {} is not an expression of this circuit", transform.name());
  if (transform.kind == Transform::Kind::evolution) {
    check_evolution(transform);
    if (controls.size() > kMaxEvolutionControls)
      reject("an evolution may have at most {} controls", kMaxEvolutionControls);
  } else {
    check_entries(transform);
  }
  if (transform.kind == Transform::Kind::load) {
    if (!controls.empty()) reject("a loaded state cannot have controls");
    require_untouched(circuit, transform.qubits);
  }
  circuit.operations.push_back(
      {.controls = controls, .transform = std::make_shared<const Transform>(std::move(transform))});
}

bool has_transforms(const Circuit& circuit) {
  return std::ranges::any_of(circuit.operations, [](const Operation& each) { return each.gate == nullptr; });
}

std::vector<std::size_t> array_sizes(const Circuit& circuit) {
  std::vector<std::size_t> sizes;
  for (const Operation& operation : circuit.operations) {
    if (!operation.transform || operation.transform->array < 0) continue;
    const std::size_t array = operation.transform->array;
    sizes.resize(std::max(sizes.size(), array + 1));
    sizes[array] = operation.transform->entry_count();
  }
  return sizes;
}

std::vector<double> input_frequencies(const Circuit& circuit) {
  std::vector<double> frequencies(circuit.inputs.size());
  std::vector<Expr> nonlinear;
  const auto add = [&](Expr angle, double frequency) {
    for (const auto& [node, weight] : circuit.angles.affine(angle).terms) {
      if (circuit.angles[node].kind == ExprKind::variable) {
        frequencies[circuit.angles[node].left] += std::abs(weight) * frequency;
      } else {
        nonlinear.push_back(node);
      }
    }
  };
  for (const Operation& operation : circuit.operations) {
    const std::span<const Expr> angles = operation.all_angles();
    const Observable* const generator = operation.transform ? operation.transform->generator.get() : nullptr;
    if (generator == nullptr) {
      for (const Expr angle : angles) add(angle, operation.transform ? HUGE_VAL : 1);
      continue;
    }
    for (std::size_t i = 0; i < generator->terms.size(); ++i)
      add(angles[i % angles.size()], 2 * std::abs(generator->terms[i].weight));
  }
  for (const Event& event : circuit.events) {
    for (const Expr entry : event.trained_transfer) add(entry, 1);  // values are linear in it
  }
  for (const Expr node : circuit.angles.reachable(nonlinear)) {
    if (circuit.angles[node].kind == ExprKind::variable) frequencies[circuit.angles[node].left] = HUGE_VAL;
  }
  return frequencies;
}

}  // namespace qnag
