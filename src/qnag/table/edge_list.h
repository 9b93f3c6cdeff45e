#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace qnag {

struct Graph {
  struct Edge {
    int from = 0;
    int to = 0;
    double weight = 1;
  };
  std::vector<std::string> nodes;  ///< as they first appear
  std::vector<Edge> edges;
};

/// One edge a line, `u v [weight]`, with spaces, commas, semicolons or tabs between, and # for comments.
Graph parse_edge_list(std::string_view text, const std::string& source);

}  // namespace qnag
