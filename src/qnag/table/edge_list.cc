#include "qnag/table/edge_list.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/table/numbers.h"
#include "qnag/table/records.h"

namespace qnag {
namespace {

// NetworkX ends a line with the edge's attributes: {} or {'weight': 2.5}. Returns the line and the weight
// apart.
std::pair<std::string_view, std::string_view> split_attributes(std::string_view line) {
  constexpr std::string_view kKey = "'weight':";
  const std::size_t brace = line.ends_with('}') ? line.find('{') : std::string_view::npos;
  const std::size_t key = line.find(kKey, brace);
  if (key == std::string_view::npos) return {trim(line.substr(0, brace)), {}};
  const std::string_view value = line.substr(key + kKey.size());
  return {trim(line.substr(0, brace)), trim(value.substr(0, value.find_first_of(",}")))};
}

std::vector<Record> split_lines(std::string_view text, char delimiter) {
  std::vector<Record> records;
  std::uint32_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    if (line.starts_with('#')) continue;
    const auto [ends, weight] =
        split_attributes(trim(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
    if (ends.empty()) continue;
    std::string cleaned(ends);
    if (delimiter == ' ') std::ranges::replace(cleaned, '\t', ' ');
    Record found{.line = number};
    RecordParser parser(delimiter, [&](const Record& record) { found.cells = record.cells; });
    parser.feed(cleaned);
    if (!parser.finish()) found.cells = {cleaned};
    if (delimiter == ' ') std::erase(found.cells, "");
    found.cells.resize(found.used());
    if (!weight.empty()) found.cells.emplace_back(weight);
    if (!found.cells.empty()) records.push_back(std::move(found));
  }
  return records;
}

bool is_edge(const Record& record) {
  return record.cells.size() == 2 || (record.cells.size() == 3 && read_number(record.cells[2]).is_number());
}

// Spaces win a tie with commas, which may be decimal marks, unless that leaves commas in the names.
std::vector<Record> split_best(std::string_view text) {
  std::vector<Record> best;
  std::ptrdiff_t best_score = -1;
  for (const char delimiter : {'\t', ';', ' ', ','}) {
    std::vector<Record> records = split_lines(text, delimiter);
    const std::ptrdiff_t score = std::ranges::count_if(records, [&](const Record& record) {
      return is_edge(record) &&
             (delimiter != ' ' || (record.cells[0] + record.cells[1]).find(',') == std::string::npos);
    });
    if (score <= best_score) continue;
    best_score = score;
    best = std::move(records);
  }
  return best;
}

// Column names, or the counts of nodes and edges that begin a Gset file.
bool is_header(const std::vector<Record>& records) {
  const std::vector<std::string>& cells = records.front().cells;
  if (cells.size() < 2 || cells.size() > 3 || records.size() < 2) return false;
  const std::string pair = fold_case(cells[0] + " " + cells[1]);
  const bool named =
      pair == "source target" || pair == "from to" || pair == "node1 node2" || pair == "src dst";
  if (cells.size() == 3) return named || fold_case(cells[2]) == "weight" || cells[2] == "w";
  const bool weighted =
      std::all_of(records.begin() + 1, records.end(), [](const Record& r) { return r.cells.size() == 3; });
  const bool unused_names = std::none_of(records.begin() + 1, records.end(), [&](const Record& r) {
    return std::ranges::count(r.cells, cells[0]) + std::ranges::count(r.cells, cells[1]) > 0;
  });
  return named || (pair == "u v" && unused_names) ||
         (weighted && parse_number(cells[0]) && cells[1] == std::to_string(records.size() - 1));
}

}  // namespace

Graph parse_edge_list(std::string_view text, const std::string& source) {
  constexpr std::size_t kMostLines = 100'000;
  if (std::cmp_greater(std::ranges::count(text, '\n'), kMostLines))
    reject("{}: the graph has more than {} lines, and each node needs a qubit", source, kMostLines);
  std::vector<Record> records = split_best(text);
  if (!records.empty() && is_header(records)) records.erase(records.begin());
  Graph graph;
  std::map<std::string, int> indices;
  std::map<std::pair<int, int>, std::uint32_t> lines;
  for (const Record& record : records) {
    const std::vector<std::string>& cells = record.cells;
    if (cells.size() < 2 || cells.size() > 3 || cells[0].empty() || cells[1].empty()) {
      reject("{}:{}: an edge is two nodes and perhaps a weight, but this line has {}", source, record.line,
             quote_list(cells));
    }
    const auto [with_point, with_comma, sign] = read_number(cells.size() == 3 ? cells[2] : "1");
    const double weight = with_point.value_or(with_comma.value_or(NAN));
    if (!(std::abs(weight) < 1e100))
      reject("{}:{}: the weight {} is not a number below 1e100", source, record.line, quote(cells[2]));
    if (with_comma && *with_comma != weight && cells[2].find(',') != std::string::npos) {
      reject("{}:{}: the weight {} could be {} or {}; write it with a decimal point", source, record.line,
             quote(cells[2]), weight, *with_comma);
    }
    const auto node = [&](const std::string& name) {
      const auto [entry, added] = indices.try_emplace(name, graph.nodes.size());
      if (added) graph.nodes.push_back(name);
      return entry->second;
    };
    const Graph::Edge edge{node(cells[0]), node(cells[1]), weight};
    const auto [earlier, added] = lines.try_emplace(std::minmax(edge.from, edge.to), record.line);
    if (!added) {
      reject("{}:{}: the edge between {} and {} is also on line {}; list it once, with its whole weight",
             source, record.line, quote(cells[0]), quote(cells[1]), earlier->second);
    }
    if (edge.from != edge.to) graph.edges.push_back(edge);  // a loop is never cut
  }
  if (graph.edges.empty()) reject("{}: the graph has no edge between two nodes", source);
  return graph;
}

}  // namespace qnag
