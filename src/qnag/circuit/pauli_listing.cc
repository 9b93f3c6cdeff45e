#include "qnag/base/error.h"
#include "qnag/circuit/observable_forms.h"

namespace qnag {
namespace {

using Terms = std::vector<WrittenTerm>;

// Calls `read_item` for each item up to `close`, with commas between them and perhaps after the last.
template <class Read>
void read_items(TextCursor& text, std::string_view close, const Read& read_item) {
  for (text.skip_space(true); !text.accept(close); text.skip_space(true)) {
    read_item();
    text.skip_space(true);
    if (!text.rest.starts_with(close)) text.expect(",");
  }
}

std::string_view read_label(TextCursor& text) {
  text.skip_space(true);
  if (!text.accept("'") && !text.accept("\"")) text.fail_expected("a quoted label such as 'IXZ'");
  const std::string_view label = text.rest.substr(0, text.rest.find_first_not_of("IXYZ"));
  if (label.size() > kMaxQubits) text.fail(fmt::format("a label has at most {} letters", kMaxQubits));
  text.rest.remove_prefix(label.size());
  if (!text.accept("'") && !text.accept("\"")) text.fail_expected("I, X, Y, Z or the closing quote");
  return label;
}

// The rightmost letter is qubit 0. All labels have the width of the first.
PauliProduct pauli_of_label(const TextCursor& text, std::string_view label,
                            std::optional<std::size_t>& width) {
  if (width.value_or(label.size()) != label.size())
    text.fail(fmt::format("this label has {} letters, and the first has {}", label.size(), *width));
  width = label.size();
  PauliProduct pauli;
  for (std::size_t i = 0; i < label.size(); ++i)
    pauli.multiply_by(label[label.size() - 1 - i], static_cast<int>(i));
  return pauli;
}

void read_weight(TextCursor& text, WrittenTerm& term) {
  term.place = text.rest;
  const auto weight = text.read_number();
  if (!weight) text.fail_expected("a coefficient");
  term.weight = *weight;
}

void add_letter(TextCursor& text, char letter, int qubit, PauliProduct& pauli) {
  if (pauli.letter(qubit) != 'I') text.fail(fmt::format("qubit {} appears twice in this term", qubit));
  pauli.multiply_by(letter, qubit);
}

// ['IZ', 'XX'], coeffs=[1.+0.j, 0.5+0.j])
Terms read_sparse_pauli_op(TextCursor& text) {
  Terms terms;
  std::optional<std::size_t> width;
  text.expect("[");
  read_items(text, "]", [&] { terms.push_back({pauli_of_label(text, read_label(text), width)}); });
  for (const std::string_view piece : {",", "coeffs", "=", "["}) text.expect(piece);
  for (WrittenTerm& term : terms) {
    if (&term != terms.data()) text.expect(",");
    read_weight(text, term);
  }
  for (const std::string_view piece : {"]", ")"}) text.expect(piece);
  return terms;
}

// ('IZ', (1+0j)), ...] from to_list, or ('Z', [0], (1+0j)), ...] from to_sparse_list.
Terms read_tuples(TextCursor& text) {
  Terms terms;
  std::optional<std::size_t> width;
  read_items(text, "]", [&] {
    const bool is_list = text.accept("[");  // as JSON holds a tuple
    if (!is_list) text.expect("(");
    const std::string_view label = read_label(text);
    WrittenTerm& term = terms.emplace_back();
    text.expect(",");
    if (text.accept("[")) {
      for (std::size_t i = 0; i < label.size(); ++i) {
        if (i > 0) text.expect(",");
        add_letter(text, label[i], text.read_qubit(), term.pauli);
      }
      for (const std::string_view piece : {"]", ","}) text.expect(piece);
    } else {
      term.pauli = pauli_of_label(text, label, width);
    }
    read_weight(text, term);
    text.expect(is_list ? "]" : ")");
  });
  return terms;
}

// frozenset({(cirq.LineQubit(3), cirq.Z), ...}): (0.5+0j), ...}))
Terms read_cirq_sum(TextCursor& text) {
  Terms terms;
  read_items(text, "}))", [&] {
    WrittenTerm& term = terms.emplace_back();
    text.expect("frozenset(");
    if (text.accept("{")) {
      read_items(text, "}", [&] {
        text.accept("(cirq.LineQubit(");
        const int qubit = text.read_qubit();
        for (const std::string_view piece : {"),", "cirq."}) text.expect(piece);
        const char letter = text.accept("X") ? 'X' : text.accept("Y") ? 'Y' : 'Z';
        text.expect(letter == 'Z' ? "Z)" : ")");
        add_letter(text, letter, qubit, term.pauli);
      });
    }
    text.expect("):");
    read_weight(text, term);
  });
  return terms;
}

bool begins_tuples(TextCursor text) {
  if (!text.accept("[")) return false;
  text.skip_space(true);
  if (!text.accept("(") && !text.accept("[")) return false;
  text.skip_space(true);
  return text.accept("'") || text.accept("\"");
}

}  // namespace

std::optional<std::vector<WrittenTerm>> read_pauli_listing(TextCursor& text) {
  Terms terms;
  if (text.accept("SparsePauliOp(")) {
    terms = read_sparse_pauli_op(text);
  } else if (text.accept("cirq.PauliSum(cirq.LinearDict({")) {
    terms = read_cirq_sum(text);
  } else if (begins_tuples(text)) {
    text.accept("[");
    terms = read_tuples(text);
  } else {
    return std::nullopt;
  }
  text.skip_space(true);
  if (!text.rest.empty()) text.fail_expected("the end of the file");
  return terms;
}

}  // namespace qnag
