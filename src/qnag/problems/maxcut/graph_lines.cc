#include "qnag/problems/maxcut/graph_lines.h"

#include <algorithm>
#include <cmath>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/table/numbers.h"
#include "qnag/table/records.h"

namespace qnag {
namespace {

// NetworkX writes a grid's nodes as (0, 1), with no quotes.
std::string with_tuples_quoted(std::string_view line) {
  if (!line.starts_with('(')) return std::string(line);
  std::string quoted;
  int open = 0;
  for (const char c : line) {
    if (c == '(' && open++ == 0) quoted += '"';
    quoted += c;
    if (c == ')' && --open == 0) quoted += '"';
  }
  return quoted;
}

std::vector<GraphLine> split_with(std::string_view text, char delimiter) {
  std::vector<GraphLine> lines;
  std::uint32_t number = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    std::string_view line = text.substr(start, end - start);
    GraphLine found{.number = ++number};
    if (trim(line).starts_with('#')) continue;
    line = line.substr(0, std::min(line.find(" #"), line.find("\t#")));
    if (const std::size_t brace = line.find('{');
        brace != std::string_view::npos && trim(line).ends_with('}')) {
      found.attributes = line.substr(brace);
      line = line.substr(0, brace);
    }
    std::string cleaned = with_tuples_quoted(line);
    if (delimiter == ' ') std::ranges::replace(cleaned, '\t', ' ');
    Record record;
    RecordParser parser(delimiter, [&](const Record& read) { record = read; });
    parser.feed(cleaned);
    if (!parser.finish()) record.cells = {cleaned};
    if (delimiter == ' ') std::erase(record.cells, "");
    found.has_empty_end = record.used() < record.cells.size();
    record.cells.resize(record.used());
    found.cells = std::move(record.cells);
    if (!found.cells.empty()) lines.push_back(std::move(found));
  }
  return lines;
}

// Between spaces, a comma can only be in a tuple or be a weight's decimal mark.
bool is_well_split(const GraphLine& line, char delimiter) {
  for (std::size_t i = 0; i < line.cells.size() && delimiter == ' '; ++i) {
    const std::string& cell = line.cells[i];
    const bool is_tuple = cell.starts_with('(') && cell.find(')') + 1 == cell.size();
    if (cell.find(',') != std::string::npos && !is_tuple && (i < 2 || !read_number(cell).is_number()))
      return false;
  }
  return line.cells.size() >= 2;
}

}  // namespace

std::vector<GraphLine> split_graph_lines(std::string_view text) {
  std::vector<GraphLine> best;
  std::pair<std::ptrdiff_t, std::ptrdiff_t> best_score = {-1, 0};
  for (const char delimiter : {'\t', ';', ' ', ','}) {
    std::vector<GraphLine> lines = split_with(text, delimiter);
    // A tab that only indents a line splits nothing, though pandas begins its header with one.
    const std::pair score = {
        std::ranges::count_if(lines, [&](const GraphLine& line) { return is_well_split(line, delimiter); }),
        -std::ranges::count_if(
            lines, [&](const GraphLine& line) { return line.cells[0].empty() && &line != lines.data(); })};
    if (score <= best_score) continue;
    best_score = score;
    best = std::move(lines);
  }
  return best;
}

std::optional<std::size_t> read_count(std::string_view cell) {
  const double value = parse_number(cell).value_or(-1);
  return value >= 0 && value < 1e15 && value == std::floor(value) ? std::optional<std::size_t>(value)
                                                                  : std::nullopt;
}

GraphBuilder::GraphBuilder(const std::string& source, const GraphChoices& choices)
    : source(source), choices(choices) {
  if (!choices.loops.empty() && choices.loops != "ignore")
    reject("--loops is {}, but can only be ignore", quote(choices.loops));
}

std::string GraphBuilder::place(std::uint32_t line) const {
  return line == 0 ? source : fmt::format("{}:{}", source, line);
}

int GraphBuilder::node(const std::string& name, const GraphLine& line) {
  if (name.empty()) reject("{}: a node has no name", place(line.number));
  // NumPy writes node 1 as 1.000000000000000000e+00, and pandas may write it as 1.0.
  const std::optional<std::size_t> count = read_count(name);
  const bool is_numpy = count && name.find("e+") != std::string::npos;
  const std::string key =
      is_numpy || (count && name.ends_with(".0")) ? std::to_string(*count) : composed(name);
  if (const auto known = indices_.find(key); known != indices_.end()) return known->second;
  const auto next = static_cast<int>(graph_.nodes.size());
  const auto [alike, is_new] = folded_indices_.try_emplace(fold_case(key), next);
  if (!is_new && choices.case_rule == CaseRule::fold) return alike->second;
  if (!is_new && choices.case_rule == CaseRule::ask) {
    reject(
        "{}: the nodes {} and {} differ only in case; use --case fold if they are the same, or --case "
        "keep if not",
        place(line.number), quote(graph_.nodes[alike->second]), quote(name));
  }
  graph_.nodes.push_back(is_numpy ? key : name);
  return indices_[key] = next;
}

double GraphBuilder::weight(const std::string& cell, const GraphLine& line) const {
  if (cell.empty())
    reject("{}:{}: a weight is empty; give it a number, or remove the edge", source, line.number);
  const NumberReading reading = read_number(cell);
  const double weight =
      reading.with_point.value_or(reading.with_comma.value_or(read_boolean(cell).value_or(NAN)));
  if (!(std::abs(weight) < 1e100))
    reject("{}:{}: the weight {} is not a number below 1e100", source, line.number, quote(cell));
  if (reading.with_comma && *reading.with_comma != weight && cell.find(',') != std::string::npos) {
    reject("{}:{}: the weight {} could be {} or {}; write it with a decimal point", source, line.number,
           quote(cell), weight, *reading.with_comma);
  }
  return weight;
}

void GraphBuilder::add_edge(const Graph::Edge& edge, const GraphLine& line, bool may_mirror) {
  const auto [entry, added] =
      listings_.try_emplace(std::minmax(edge.from, edge.to), Listing{edge, line.number});
  Listing& earlier = entry->second;
  if (added) {
    if (edge.from != edge.to) graph_.edges.push_back(edge);
    if (edge.from == edge.to && edge.weight != 0) loops_.push_back(earlier);
    return;
  }
  if (may_mirror && earlier.edge.from == edge.to && earlier.edge.weight == edge.weight &&
      !std::exchange(earlier.is_mirrored, true))
    return;
  reject("{}:{}: the edge between {} and {} is also on line {}; list it once, with its whole weight", source,
         line.number, quote(graph_.nodes[edge.from]), quote(graph_.nodes[edge.to]), earlier.line);
}

// A QUBO has the form of a weighted graph, with its linear terms as loops. Only one with a negative weight is
// hard, and a graph seldom has unequal loops on most of its nodes.
bool GraphBuilder::may_be_qubo() const {
  const auto is_negative = [](const Graph::Edge& edge) { return edge.weight < 0; };
  const auto differs = [&](const Graph::Edge& loop) { return loop.weight != loops_.front().edge.weight; };
  return !loops_.empty() &&
         (std::ranges::any_of(graph_.edges, is_negative) ||
          std::ranges::any_of(loops_, is_negative, &Listing::edge) ||
          (2 * loops_.size() >= graph_.nodes.size() && std::ranges::any_of(loops_, differs, &Listing::edge)));
}

Graph GraphBuilder::finish() {
  if (choices.loops != "ignore" && may_be_qubo()) {
    const Listing& loop = loops_.front();
    reject(
        "{}: node {} has a loop of weight {}, so this looks like a QUBO, which a maximum cut does not "
        "solve; if it is a graph, whose loops are never cut, give --loops ignore",
        place(loop.line), quote(graph_.nodes[loop.edge.from]), loop.edge.weight);
  }
  if (graph_.edges.empty()) reject("{}: the graph has no edge between two nodes", source);
  return std::move(graph_);
}

}  // namespace qnag
