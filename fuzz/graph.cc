#include <array>
#include <cmath>

#include "qnag/problems/maxcut/graph_file.h"
#include "target.h"

// The first byte chooses among the flags.
void qnag::fuzz::read(std::string_view text) {
  if (text.empty()) return;
  constexpr std::array<const char*, 8> kFormats = {"", "", "", "", "edges", "matrix", "neighbours", "dimacs"};
  const auto flags = static_cast<unsigned char>(text.front());
  GraphChoices choices{.format = kFormats[flags % 8],
                       .case_rule = (flags & 8U) != 0 ? CaseRule::fold : CaseRule::ask};
  if ((flags & 16U) != 0) choices.header = (flags & 32U) != 0;
  if ((flags & 128U) != 0) choices.weight = "w";
  const Graph graph = parse_graph(text.substr(1), "fuzz", choices);
  check(!graph.edges.empty());
  for (const auto& [from, to, weight] : graph.edges)
    check(from != to && std::max(from, to) < std::ssize(graph.nodes) && std::isfinite(weight));
}
