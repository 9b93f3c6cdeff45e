#include <gtest/gtest.h>

#include "qnag/base/error.h"
#include "qnag/circuit/observable.h"
#include "qnag/problems/maxcut/graph_file.h"
#include "qnag/table/csv_output.h"
#include "qnag/table/numbers.h"

namespace qnag::test {
namespace {

TEST(Numbers, AreReadUnderEachConventionThatFits) {
  using Reading = std::pair<std::optional<double>, std::optional<double>>;
  const std::nullopt_t none = std::nullopt;
  for (const auto& [cell, expected] :
       std::vector<std::pair<std::string, Reading>>{{"12", {12, 12}},
                                                    {"1.5", {1.5, none}},
                                                    {"1,5", {none, 1.5}},
                                                    {"1,234", {1234, 1.234}},
                                                    {"0.125", {0.125, none}},
                                                    {"1.234,5", {none, 1234.5}},
                                                    {"1 234.5", {1234.5, none}},
                                                    {"−2e3", {-2000, -2000}},
                                                    {"-$5", {-5, -5}},
                                                    {"50%", {0.5, 0.5}},
                                                    {"1,5E-1", {none, 0.15}},
                                                    {"5.1.2", {}},
                                                    {"4.o", {}},
                                                    {"inf", {}},
                                                    {"--1", {}},
                                                    {"2024-01-02", {}}}) {
    const NumberReading found = read_number(cell);
    EXPECT_EQ(Reading(found.with_point, found.with_comma), expected) << cell;
  }
}

TEST(CsvOutput, FormulasStayTextAndNumbersStayNumbers) {
  EXPECT_EQ(csv_cell("=1+1"), "'=1+1");
  EXPECT_EQ(csv_cell("-1"), "-1");
  EXPECT_EQ(csv_cell("@a,\"b\""), "\"'@a,\"\"b\"\"\"");
}

TEST(EdgeList, IsReadAsPeopleWriteIt) {
  for (const char* text :
       {"a b 1.5\nb c\n", "# note\n\n a\tb\t1.5\nb\tc\t1", "source,target,weight\na,b,1.5\nb, c, 1\n",
        "a;b;1,5\nb;c;1\n", "a b 1,5 # heavy\nb  c 1\nc c 7", "a b {'weight': 1.5}\nb c {}"}) {
    const Graph graph = parse_graph(text, "graph");
    EXPECT_EQ(graph.nodes, (std::vector<std::string>{"a", "b", "c"})) << text;
    ASSERT_EQ(graph.edges.size(), 2U);
    EXPECT_EQ(graph.edges[0].weight + graph.edges[1].weight, 2.5);
  }
  EXPECT_EQ(parse_graph("New York,São Paulo\nOslo,New York", "graph").nodes.size(), 3U);
  for (const char* text : {"", "a", "a b c", "a b\nb a", "a b 1 2"})
    EXPECT_THROW(parse_graph(text, "graph"), InputError) << text;
}

TEST(ObservableText, EachFormGivesTheSameTerms) {
  for (const char* text :
       {"0.25\n-1 Z0 # note\n0.5 X0 Y2\n", "0.25 I - Z0 + 0.25*X0*Y2 + 0.25 y2 x0",
        "(0.25+0j) [] +\n-1.0 [Z0] +\n(0.5-0j) [X0 Y2]",
        "SparsePauliOp(['III', 'IIZ', 'YIX'],\n  coeffs=[ 0.25+0.j, -1.  +0.j,\n 5.e-01+0.j])"}) {
    EXPECT_EQ(print_observable(parse_observable(text, "h")), "0.25\n-1 Z0\n0.5 X0 Y2\n") << text;
  }
  for (const char* text : {"", "0.5j X0", "0.5 X0 Z0", "0.5 XZ", "0,5 X0", "1 X0 2 Z1", "1 X100000",
                           "SparsePauliOp(['X', 'Z'], coeffs=[1, ...])"}) {
    EXPECT_THROW(parse_observable(text, "h"), InputError) << text;
  }
}

}  // namespace
}  // namespace qnag::test
