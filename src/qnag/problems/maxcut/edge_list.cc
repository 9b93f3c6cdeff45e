// A graph as one edge a line, perhaps under a header or a line of counts.

#include <algorithm>
#include <array>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/problems/maxcut/graph_lines.h"
#include "qnag/table/numbers.h"

namespace qnag {
namespace {

using Lines = std::span<const GraphLine>;

struct Columns {
  std::size_t from = 0;
  std::size_t to = 1;
  std::optional<std::size_t> weight = 2;
  std::size_t count = 3;  // the most cells that a line may have
  bool needs_weight = false;
};

bool is_number(const std::string& cell) { return read_number(cell).is_number(); }

std::optional<std::size_t> find_cell(const GraphLine& line, std::string_view name) {
  const auto found = std::ranges::find(line.cells, fold_case(name), fold_case);
  return found == line.cells.end() ? std::nullopt : std::optional<std::size_t>(found - line.cells.begin());
}

std::optional<std::pair<std::size_t, std::size_t>> named_ends(const GraphLine& header) {
  constexpr auto kPairs = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"source", "target"}, {"from", "to"}, {"node1", "node2"}, {"src", "dst"}});
  for (const auto& [from, to] : kPairs) {
    if (find_cell(header, from) && find_cell(header, to))
      return std::pair(*find_cell(header, from), *find_cell(header, to));
  }
  return std::nullopt;
}

// How many lines name each node.
std::map<std::string_view, std::size_t> degrees_of(Lines lines) {
  std::map<std::string_view, std::size_t> degrees;
  for (const GraphLine& line : lines) {
    for (std::size_t i = 0; i < std::min<std::size_t>(2, line.cells.size()); ++i) ++degrees[line.cells[i]];
  }
  return degrees;
}

enum class Guess : std::uint8_t { edge, header, unsure };

// Two whole numbers may count the nodes and the edges, as in a Gset file.
Guess guess_at_counts(const GraphLine& first, Lines rest) {
  const bool all_weighted =
      std::ranges::all_of(rest, [](const GraphLine& line) { return line.cells.size() == 3; });
  const bool counts_edges = read_count(first.cells[1]) == rest.size();
  if (all_weighted && counts_edges) return Guess::header;
  const bool counts_nodes = degrees_of(rest).size() <= read_count(first.cells[0]);
  return counts_nodes && (counts_edges || all_weighted) ? Guess::unsure : Guess::edge;
}

Guess guess_at_first_line(Lines lines) {
  const std::vector<std::string>& cells = lines[0].cells;
  const Lines rest = lines.subspan(1);
  if (rest.empty() || cells.size() < 2 || lines[0].attributes) return Guess::edge;
  if (named_ends(lines[0]) || cells[0].empty()) return Guess::header;
  const auto all_others = [&](const auto& holds) { return std::ranges::all_of(rest, holds); };
  if (cells.size() == 3 && !is_number(cells[2])) {
    const bool is_word = std::ranges::none_of(cells[2], is_digit) && !is_missing(cells[2]);
    const auto degrees = degrees_of(rest);
    const bool is_named_weight = fold_case(cells[2]) == "weight" || cells[2] == "w";
    return is_named_weight || (is_word && !degrees.contains(cells[0]) && !degrees.contains(cells[1]))
               ? Guess::header
               : Guess::edge;
  }
  // pandas calls columns 0, 1 and 2 if they have no names.
  if (cells == std::vector<std::string>{"0", "1", "2"} &&
      all_others([](const GraphLine& line) { return line.cells.back().find('.') != std::string::npos; }) &&
      rest.size() > 2)
    return Guess::unsure;
  if (cells.size() == 2 && read_count(cells[0]) && read_count(cells[1])) {
    if (const Guess guess = guess_at_counts(lines[0], rest); guess != Guess::edge) return guess;
  }

  const auto degrees = degrees_of(lines);
  const auto stands_alone = [&](const GraphLine& line) {
    return line.cells.size() >= 2 && degrees.at(line.cells[0]) == 1 && degrees.at(line.cells[1]) == 1;
  };
  if (!stands_alone(lines[0])) return Guess::edge;
  const bool is_numbered = is_number(cells[0]) && is_number(cells[1]);
  const bool others_are_numbered = all_others([](const GraphLine& line) { return is_number(line.cells[0]); });
  if (is_numbered && others_are_numbered) return Guess::edge;
  if (cells.size() == 2 && ((cells[0] == "u" && cells[1] == "v") || others_are_numbered))
    return Guess::header;
  return (cells.size() == 3 && !is_numbered) || std::ranges::any_of(rest, stands_alone) ? Guess::edge
                                                                                        : Guess::unsure;
}

bool has_header(Lines lines, const GraphBuilder& builder) {
  if (builder.choices.header) return *builder.choices.header;
  const Guess guess = guess_at_first_line(lines);
  if (guess != Guess::unsure || !builder.choices.asks) return guess == Guess::header;
  reject(
      "{}:{}: {} could be an edge, or a line of names or counts; say which with --header no or --header yes",
      builder.source, lines[0].number, quote_list(lines[0].cells));
}

Columns columns_under(const GraphLine& header, Lines rest, const GraphBuilder& builder) {
  const std::size_t first = header.cells[0].empty() ? 1 : 0;  // after pandas' index
  const std::string& wanted = builder.choices.weight;
  Columns columns{.from = first, .to = first + 1, .count = std::max(header.cells.size(), first + 3)};
  if (const auto ends = named_ends(header)) std::tie(columns.from, columns.to) = *ends;
  columns.weight = find_cell(header, wanted.empty() ? "weight" : wanted);
  if (!wanted.empty() && !columns.weight)
    reject("{}: --weight names {}, but the columns are {}", builder.source, quote(wanted),
           quote_list(header.cells));
  columns.needs_weight = columns.weight.has_value();
  if (columns.weight) return columns;
  if (header.cells.size() <= first + 2) {
    columns.weight = first + 2;
    return columns;
  }
  // Of the other columns, one of numbers is the weight.
  for (std::size_t i = first; i < header.cells.size(); ++i) {
    const auto has_number = [&](const GraphLine& line) {
      return i < line.cells.size() && is_number(line.cells[i]);
    };
    if (i == columns.from || i == columns.to || std::ranges::none_of(rest, has_number)) continue;
    if (columns.weight) {
      reject("{}:{}: {} or {} could be the weight; name it with --weight", builder.source, header.number,
             quote(header.cells[*columns.weight]), quote(header.cells[i]));
    }
    columns.weight = i;
    columns.needs_weight = true;
  }
  return columns;
}

bool may_be_linear_term(const GraphLine& line) {
  return !line.attributes && read_count(line.cells[0]) && parse_number(line.cells[1]).value_or(0) < 0;
}

// The value in {'weight': 2.5} or {'weight': np.float64(2.5)}.
std::optional<std::string> attribute_of(std::string_view attributes, const std::string& name) {
  std::size_t key = attributes.find("'" + name + "':");
  if (key == std::string_view::npos) key = attributes.find('"' + name + "\":");
  if (key == std::string_view::npos) return std::nullopt;
  std::string_view value = attributes.substr(key + name.size() + 3);
  value = trim(value.substr(0, value.find_first_of(",}")));
  if (value.starts_with("np.") && value.ends_with(')')) {
    value.remove_suffix(1);
    value.remove_prefix(value.find('(') + 1);
  }
  return std::string(value);
}

}  // namespace

Graph read_edge_list(Lines lines, GraphBuilder builder) {
  const std::string& wanted = builder.choices.weight;
  const bool is_headed = !lines.empty() && has_header(lines, builder);
  const Columns columns = is_headed ? columns_under(lines[0], lines.subspan(1), builder) : Columns();
  lines = lines.subspan(is_headed ? 1 : 0);
  const auto weight_cell = [&](const GraphLine& line) -> std::optional<std::string> {
    if (line.attributes) return attribute_of(*line.attributes, wanted.empty() ? "weight" : wanted);
    if (columns.weight && *columns.weight < line.cells.size()) return line.cells[*columns.weight];
    return std::nullopt;
  };
  const bool is_weighted =
      std::ranges::any_of(lines, [&](const GraphLine& line) { return weight_cell(line).has_value(); });
  if (!wanted.empty() && !is_headed && !(is_weighted && lines[0].attributes))
    reject("{}: --weight names {}, but no column or attribute has that name", builder.source, quote(wanted));
  for (const GraphLine& line : lines) {
    if (line.cells.size() <= std::max(columns.from, columns.to) ||
        line.cells.size() > (line.attributes ? 2 : columns.count)) {
      reject("{}:{}: an edge is two nodes and perhaps a weight, but this line has {}; {}", builder.source,
             line.number, quote_list(line.cells),
             &line == lines.data() && line.cells.size() == 1 && is_weighted
                 ? "if it counts a graph's nodes, delete it, but a QUBO is no input for maxcut"
                 : "a name with a space needs quotes, and a list of each node's neighbours needs --format "
                   "neighbours");
    }
    std::optional<std::string> weight = weight_cell(line);
    if (is_weighted && !weight && builder.choices.loops.empty() && may_be_linear_term(line)) {
      reject(
          "{}:{}: {} has no weight and a negative node, so it looks like a linear term of a QUBO, which a "
          "maximum cut does not solve; if it is an edge, give it a weight",
          builder.source, line.number, quote_list(line.cells));
    }
    if (!weight && !line.attributes && line.has_empty_end && (is_weighted || columns.needs_weight))
      weight = "";
    builder.add_edge({builder.node(line.cells[columns.from], line),
                      builder.node(line.cells[columns.to], line), weight ? builder.weight(*weight, line) : 1},
                     line);
  }
  return builder.finish();
}

}  // namespace qnag
