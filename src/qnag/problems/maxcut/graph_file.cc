#include "qnag/problems/maxcut/graph_file.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/problems/maxcut/graph_lines.h"
#include "qnag/table/numbers.h"

namespace qnag {
namespace {

using Lines = std::span<const GraphLine>;

constexpr std::size_t kMaxLines = 100'000;

void refuse_other_formats(std::string_view text, const std::string& source) {
  constexpr auto kBeginnings =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"graph [", "GML"},
                                                                    {"<?xml", "GraphML or GEXF"},
                                                                    {"*vertices", "Pajek"},
                                                                    {"%%matrixmarket", "Matrix Market"},
                                                                    {"{\"", "JSON"},
                                                                    {">>graph6", "graph6"},
                                                                    {"strict graph", "DOT"},
                                                                    {"graph {", "DOT"}});
  const std::string beginning = fold_case(trim(text).substr(0, 14));
  for (const auto& [start, name] : kBeginnings) {
    if (!beginning.starts_with(start)) continue;
    reject("{}: this is {}, which qnag does not read; save an edge list, as networkx.write_edgelist does",
           source, name);
  }
}

// By its name, by dimod's first line, or by qbsolv's "p qubo 0 4 4 6".
void refuse_qubo(std::string_view text, Lines lines, const std::string& source) {
  const auto declares = [](const GraphLine& line) {
    return line.cells.size() > 3 && line.cells[0] == "p" && line.cells[1] == "qubo";
  };
  const std::string name = fold_case(source);
  if (name.ends_with(".qubo") || name.ends_with(".qs") || trim(text).starts_with("# vartype=BINARY") ||
      std::ranges::any_of(lines, declares))
    reject("{}: this is a QUBO, but maxcut takes a graph; give its Ising form to minimize, as an observable",
           source);
}

// "p edge 5 6" after any comments.
bool is_dimacs(Lines lines) {
  const auto first = std::ranges::find_if(lines, [](const GraphLine& line) { return line.cells[0] != "c"; });
  return first != lines.end() && first->cells[0] == "p" && first->cells.size() == 4 &&
         read_count(first->cells[2]) && read_count(first->cells[3]);
}

Graph read_dimacs(Lines lines, GraphBuilder builder) {
  if (!is_dimacs(lines)) reject("{}: a DIMACS file begins with a line such as 'p edge 5 6'", builder.source);
  const GraphLine& problem =
      *std::ranges::find(lines, "p", [](const GraphLine& line) { return line.cells[0]; });
  const std::size_t nodes = *read_count(problem.cells[2]);
  if (nodes > kMaxLines)
    reject("{}:{}: the graph has {} nodes, and each needs a qubit", builder.source, problem.number, nodes);
  for (std::size_t i = 1; i <= nodes; ++i) builder.node(std::to_string(i), problem);
  std::size_t edges = 0;
  for (const GraphLine& line : lines) {
    const std::vector<std::string>& cells = line.cells;
    if (cells[0] == "c" || &line == &problem) continue;
    if ((cells[0] != "e" && cells[0] != "a") || cells.size() < 3 || cells.size() > 4)
      reject("{}:{}: a DIMACS edge is 'e', two nodes and perhaps a weight, but this line has {}",
             builder.source, line.number, quote_list(cells));
    const auto node = [&](const std::string& cell) {
      const std::size_t number = read_count(cell).value_or(0);
      if (number < 1 || number > nodes)
        reject("{}:{}: the nodes run from 1 to {}, so there is no {}", builder.source, line.number, nodes,
               quote(cell));
      return static_cast<int>(number - 1);
    };
    // Many published files list each edge both ways round.
    builder.add_edge({node(cells[1]), node(cells[2]), cells.size() == 4 ? builder.weight(cells[3], line) : 1},
                     line, true);
    ++edges;
  }
  // They may count it once or twice.
  const std::size_t promised = *read_count(problem.cells[3]);
  Graph graph = builder.finish();
  if (promised != edges && promised != graph.edges.size() && promised != 2 * edges)
    reject("{}:{}: this line promises {}, but the file has {}", builder.source, problem.number,
           counted(promised, "edge"), edges);
  return graph;
}

// Each line is a node and then its neighbours.
Graph read_neighbours(Lines lines, GraphBuilder builder) {
  for (const GraphLine& line : lines) {
    if (line.attributes)
      reject("{}:{}: a list of neighbours has no weights; save an edge list, as networkx.write_edgelist does",
             builder.source, line.number);
    builder.node(line.cells[0], line);
  }
  for (const GraphLine& line : lines) {
    for (const std::string& neighbour : std::span(line.cells).subspan(1))
      builder.add_edge({builder.node(line.cells[0], line), builder.node(neighbour, line)}, line, true);
  }
  return builder.finish();
}

// A square of numbers, perhaps with the nodes' names above it, and then perhaps beside it too.
struct Square {
  const GraphLine* names = nullptr;
  Lines rows;
  std::size_t first_column = 0;

  [[nodiscard]] const std::string& cell(std::size_t row, std::size_t column) const {
    return rows[row].cells[first_column + column];
  }
};

std::optional<Square> find_square(Lines lines) {
  if (lines.size() < 2) return std::nullopt;
  const Lines rest = lines.subspan(1);
  for (const Square& square :
       {Square{nullptr, lines}, Square{lines.data(), rest}, Square{lines.data(), rest, 1}}) {
    const std::size_t size = square.rows.size();
    const bool lacks_name =
        square.names != nullptr && square.first_column == 0 && square.names->cells[0].empty();
    bool fits = size >= 2 && !lacks_name &&
                (square.names == nullptr || square.names->cells.size() == size ||
                 square.names->cells.size() == size + square.first_column);
    for (std::size_t row = 0; row < size && fits; ++row) {
      const std::vector<std::string>& cells = square.rows[row].cells;
      fits = !square.rows[row].attributes && cells.size() == square.first_column + size &&
             (square.first_column == 0 ||
              cells[0] == square.names->cells[square.names->cells.size() - size + row]);
      for (std::size_t column = 0; column < size && fits; ++column)
        fits = read_number(square.cell(row, column)).is_number() || read_boolean(square.cell(row, column));
    }
    if (fits) return square;
  }
  return std::nullopt;
}

// The entries of an adjacency matrix that are not 0, by row and column.
using Entries = std::map<std::pair<int, int>, double>;

// The matrix is symmetric, or only one triangle is given. `rows` has the line of each row, unless it is
// empty.
Graph graph_of_matrix(const Entries& entries, Lines rows, GraphBuilder& builder) {
  bool has_upper = false;
  bool has_lower = false;
  std::map<std::pair<int, int>, std::pair<double, double>> above_and_below;
  for (const auto& [place, weight] : entries) {
    const auto [row, column] = place;
    if (row <= column) above_and_below[place].first = weight;
    if (row >= column) above_and_below[{column, row}].second = weight;
    has_upper = has_upper || row < column;
    has_lower = has_lower || row > column;
  }
  const GraphLine no_line;
  for (const auto& [place, weights] : above_and_below) {
    const auto [row, column] = place;
    const auto [above, below] = weights;
    const GraphLine& line = rows.empty() ? no_line : rows[row];
    if (has_upper && has_lower && std::abs(above - below) > 1e-12 * std::abs(above)) {
      reject("{}: the matrix is not symmetric: row {} has {} in column {}, but row {} has {} in column {}",
             builder.place(line.number), row + 1, above, column + 1, column + 1, below, row + 1);
    }
    builder.add_edge({row, column, has_upper ? above : below}, line);
  }
  return builder.finish();
}

void add_new_node(const std::string& name, std::size_t index, const GraphLine& line, GraphBuilder& builder) {
  if (std::cmp_not_equal(builder.node(name, line), index))
    reject("{}: two nodes are named {}", builder.place(line.number), quote(name));
}

Graph read_matrix(const Square& square, GraphBuilder builder) {
  const auto size = static_cast<int>(square.rows.size());
  for (int i = 0; i < size; ++i) {
    const GraphLine& line = square.names != nullptr ? *square.names : square.rows[i];
    add_new_node(square.names != nullptr ? line.cells[line.cells.size() - size + i] : std::to_string(i), i,
                 line, builder);
  }
  Entries entries;
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column < size; ++column) {
      if (const double weight = builder.weight(square.cell(row, column), square.rows[row]); weight != 0)
        entries[{row, column}] = weight;
    }
  }
  return graph_of_matrix(entries, square.rows, builder);
}

template <class Read>
std::optional<Graph> if_valid(const Read& read) {
  try {
    return read();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// A square of two or three columns has the shape of an edge list too.
Graph read_small_square(Lines lines, const Square& square, const GraphBuilder& builder) {
  bool has_diagonal = false;
  bool may_name_nodes = true;  // no one numbers nodes with a minus sign or a fraction
  for (std::size_t i = 0; i < square.rows.size(); ++i) {
    has_diagonal = has_diagonal || parse_number(square.cell(i, i)) != 0.0;
    may_name_nodes = may_name_nodes && read_count(square.cell(i, 0)) && read_count(square.cell(i, 1));
  }
  const bool has_corner = lines[0].cells[0].empty() && square.first_column == 1;
  if (has_diagonal && (has_corner || !may_name_nodes)) return read_matrix(square, builder);
  const auto is_zero = [&](std::size_t row, std::size_t column) {
    return parse_number(square.cell(row, column)) == 0.0;
  };
  // As edges, its last line would be a loop.
  if (has_diagonal && square.rows.size() == 3 && is_zero(1, 0) && is_zero(2, 0) && is_zero(2, 1) &&
      builder.choices.loops.empty())
    return read_matrix(square, builder);
  std::optional<Graph> matrix =
      has_diagonal ? std::nullopt : if_valid([&] { return read_matrix(square, builder); });
  if (!matrix) return read_edge_list(lines, builder);
  if (has_corner || !if_valid([&] { return read_edge_list(lines, builder); })) return *std::move(matrix);
  reject(
      "{}: this could be an edge list or an adjacency matrix; say which with --format edges or --format "
      "matrix",
      builder.source);
}

}  // namespace

Graph parse_graph(std::string_view text, const std::string& source, const GraphChoices& choices) {
  if (std::cmp_greater(std::ranges::count(text, '\n'), kMaxLines) || text.size() > 200 * kMaxLines)
    reject("{}: the graph has more than {} lines or 20 MB, and each node needs a qubit", source, kMaxLines);
  refuse_other_formats(text, source);
  const std::vector<GraphLine> lines = split_graph_lines(text);
  if (choices.loops.empty()) refuse_qubo(text, lines, source);
  const GraphBuilder builder(source, choices);
  const std::string& format = choices.format;
  // NetworkX begins a list of neighbours with a comment, and then another with the time.
  const bool is_stamped = text.starts_with('#') && text.substr(text.find('\n') + 1).starts_with("# GMT ");
  if (format == "edges") return read_edge_list(lines, builder);
  if (format == "dimacs" || (format.empty() && is_dimacs(lines))) return read_dimacs(lines, builder);
  if (format == "neighbours" || (format.empty() && is_stamped)) return read_neighbours(lines, builder);
  if (!format.empty() && format != "matrix")
    reject("--format is {}, but must be edges, matrix, neighbours or dimacs", quote(format));

  const std::optional<Square> square = find_square(lines);
  if (format == "matrix") {
    if (!square)
      reject("{}: a matrix has as many numbers in each row as it has rows, with or without names", source);
    return read_matrix(*square, builder);
  }
  if (!square) return read_edge_list(lines, builder);
  const bool is_named_list =
      square->names != nullptr && std::ranges::count(square->names->cells, "source", fold_case) > 0;
  if (square->rows.size() > 3 && !is_named_list) return read_matrix(*square, builder);
  return read_small_square(lines, *square, builder);
}

Graph graph_from_entries(const GraphEntries& given, const std::string& source, const GraphChoices& choices) {
  GraphBuilder builder(source, choices);
  for (std::size_t i = 0; i < given.nodes.size(); ++i) add_new_node(given.nodes[i], i, {}, builder);
  Entries entries;
  for (const auto& [from, to, weight] : given.edges) {
    if (std::min(from, to) < 0 || std::max(from, to) >= std::ssize(given.nodes))
      reject("{}: an edge joins nodes {} and {}, but there are {}", source, from, to, given.nodes.size());
    entries[{from, to}] += weight;
  }
  std::erase_if(entries, [](const auto& entry) { return entry.second == 0; });
  return graph_of_matrix(entries, {}, builder);
}

}  // namespace qnag
