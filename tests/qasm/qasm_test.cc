#include "qnag/qasm/qasm.h"

#include <gtest/gtest.h>

#include "qnag/base/error.h"
#include "qnag/simulate/counts.h"
#include "support/dense.h"
#include "support/random_circuits.h"

namespace qnag::test {
namespace {

Circuit parse(const std::string& text) { return parse_qasm(text, "test.qasm").circuit; }

void expect_same_state(const Circuit& a, const Circuit& b, const Vector& point = {}) {
  const Amplitudes first = dense_state(a, point);
  const Amplitudes second = dense_state(b, point);
  ASSERT_EQ(first.size(), second.size());
  for (std::size_t i = 0; i < first.size(); ++i) EXPECT_LT(std::abs(first[i] - second[i]), 1e-12);
}

TEST(Qasm, EveryGateIsWrittenAndReadBackWithItsPhase) {
  for (int seed = 0; seed < 30; ++seed) {
    Random random(seed, Purpose::probe);
    const Circuit circuit = random_circuit(random, {.qubits = 6, .gates = 60});
    expect_same_state(circuit, parse(write_qasm(circuit)), random_point(random, 4));
  }
}

TEST(Qasm, EachConstructEqualsItsLongHand) {
  const std::string start =
      "OPENQASM 3; qubit[4] q; U(1, 2, 3) q; cx q[0], q[1]; cx q[2], q[3]; ry(0.3) q[0];";
  for (const auto& [brief, long_hand] : std::vector<std::pair<std::string, std::string>>{
           {"for int i in [0:2:3] rx(i + 1) q[i];", "rx(1) q[0]; rx(3) q[2];"},
           {"for i in [2:-1:1] { cx q[i], q[i - 1]; } for i in [1:0] { x q; }",
            "cx q[2], q[1]; cx q[1], q[0];"},
           {"const int n = 7 / 2; for uint k in {n, 0} h q[k];", "h q[3]; h q[0];"},
           {"cx q[0:1], q[2:]; h q[-1];", "cx q[0], q[2]; cx q[1], q[3]; h q[3];"},
           {"pow(-3) @ t q[0]; pow(0) @ x q[1]; inv @ inv @ s q[2];", "tdg q[0]; sdg q[0]; s q[2];"},
           {"negctrl @ ctrl @ x q[0], q[1], q[2];", "x q[0]; ccx q[0], q[1], q[2]; x q[0];"},
           {"ctrl @ gphase(0.4) q[1];", "p(0.4) q[1];"},
           {"pow(0.5) @ gphase(0.0) q[0]; pow(0.5) @ ctrl @ gphase(-3) q[1];", "p(-1.5) q[1];"},
           {"gate g(t) a, b { h a; crz(t / 2) a, b; } inv @ g(1) q[1], q[0];",
            "crz(-0.5) q[1], q[0]; h q[1];"},
           {"for int i in [0:3] rx(i / 2) q[i];", "rx(1) q[2]; rx(1) q[3];"},
           {"const int n = 5; h q[n / 2]; h q[7 / 2]; rx(-n / 2 + n % 3 / 4 + 1/2) q[0];",
            "h q[2]; h q[3]; rx(-1.5) q[0];"},
           {"const int n = 5; rx(float[64](n) / 2 + n / 2.0 + pi * n / 2 + int(2.7) / 4) q[0];",
            "rx(5 + 2.5 * pi) q[0];"},
           {"for float i in {1} rx(i / 2) q[0];", "rx(0.5) q[0];"},
           {"const angle a = 7; const angle[2] b = 2; rx(a / 2) q[0]; ry(b) q[1]; rx(b * 5) q[2]; ry(-b) "
            "q[3]; rx(b / 2) q[3];",
            "rx(3.5 - pi) q[0]; ry(pi / 2) q[1]; rx(pi / 2) q[2]; ry(1.5 * pi) q[3];"},
           {"for i in [1:0] for j in {1, 2} if (c) x q; else { y q; } h q[0];", "h q[0];"},
           {"gphase(0.3) q[0], q[1]; gphase(0.1) q; box { h q[0]; }", "gphase(0.4); h q[0];"},
           {"gate swap a, b { cx a, b; } swap q[0], q[1];", "cx q[0], q[1];"},
           {"gate g(pi) a { rx(pi) a; } g(0.2) q[0];", "rx(0.2) q[0];"},
       }) {
    SCOPED_TRACE(brief);
    expect_same_state(parse(start + brief), parse(start + long_hand));
  }
  expect_same_state(parse("x $2; h $0;"), parse("qubit a; qubit[2] b; x b[1]; h a;"));
  expect_same_state(parse("OPENQASM 2.0; qreg q[1]; rx(2^3) q;"), parse("qubit q; rx(8) q;"));
}

TEST(Qasm, ConditionsBranchAndAreWrittenBack) {
  const Circuit circuit = parse(
      "qubit[3] q; bit[2] c; bit d; h q[0]; h q[1]; c = measure q[0:1];"
      "if (c == 2) { x q[2]; } else { if (c[0]) { reset q[0]; if (!c[1]) x q[2]; else {} } } d = measure "
      "q[2];");
  for (const Circuit& each : {circuit, parse(write_qasm(circuit))}) {
    std::vector<std::string> keys;
    for (const auto& [key, count] : sample_counts(each, {}, {}).outcomes.by_key()) keys.push_back(key);
    EXPECT_EQ(keys, (std::vector<std::string>{"0 00", "0 11", "1 01", "1 10"}));
  }
}

TEST(Qasm, RefusalsNameThePlaceAndTheCause) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"while (true) {}", "test.qasm:2:1: 'while' is not supported"},
           {"delay[10] q;", "one of the units"},
           {"h q[2];", "2:5: 'q' has 2 qubits"},
           {"cx q[0], q[0];", "same qubit twice"},
           {"rx q[0];", "takes 1 angle, not 0"},
           {"rx(1/0) q[0];", "test.qasm:2: an angle of rx is not a finite number"},
           {"rx(2^3) q[0];", "exclusive or"},
           {"pow(0.5) @ cx q[0], q[1];", "one qubit"},
           {"input float t; pow(0.5) @ u(t, 0, 1) q[0];", "depends on an input"},
           {"x q[1:0];", "this range is empty"},
           {"#pragma braket noise bit_flip(0.1) q[0]", "pragmas are not supported"},
           {"bit[3] c; if (int[2](c) == 1) x q;", "this cast has 2 bits"},
           {"opaque o a; o q[0];", "opaque"},
           {"input float t; gate g a { rx(t) a; }", "'t' is not defined"},
           {"for i in [0:9999] for j in [0:9999] x q[0];", "the limit is 10000000"},
           {"bit c; if (c < 1) x q;", "'<' is not supported"},
           {"h q[0] h q[1];", "expected ';'"},
       }) {
    try {
      parse("qubit[2] q;\n" + text);
      ADD_FAILURE() << text;
    } catch (const InputError& error) {
      EXPECT_NE(std::string(error.what()).find(message), std::string::npos) << error.what();
    }
  }
}

TEST(Qasm, CastsInConditions) {
  for (const auto& [condition, holds] :
       std::vector<std::pair<std::string, bool>>{{"int[2](c) == 2", true},
                                                 {"int[2](c) == -2", true},
                                                 {"uint(c) != 2", false},
                                                 {"bool(c) == true", true},
                                                 {"bool(c[0]) || c[1] && !bool(c)", false},
                                                 {"!(c[0] && c[1])", true}}) {
    const Circuit circuit = parse("qubit[2] q; bit[2] c; x q[1]; c = measure q; if (" + condition +
                                  ") x q[0]; else for i in [1:0] { y q; } c = measure q;");
    EXPECT_EQ(sample_counts(circuit, {}, {}).outcomes.by_key().begin()->first, holds ? "11" : "10")
        << condition;
  }
}

TEST(Qasm, WarnsWhereOtherReadersDiffer) {
  for (const auto& [text, warning] : std::vector<std::pair<std::string, std::string>>{
           {"rx(1/2) q[0]; ry(1/4) q[0];", "integers"},
           {"ctrl @ U(1, 0, 0) q[0], q[1];", "phase of U"},
           {"gate g a { U(1, 0, 0) a; } gate k a { g a; } negctrl @ k q[0], q[1];", "phase of U"},
           {"rx(4/2 + 1.0/2 + pi/2) q[0]; U(1, 2, 3) q; ctrl @ U(0, 1, 2) q[0], q[1];", ""}}) {
    const std::vector<std::string> warnings = parse_qasm("qubit[2] q;" + text, "").warnings;
    ASSERT_EQ(warnings.size(), warning.empty() ? 0U : 1U) << text;
    EXPECT_TRUE(warning.empty() || warnings[0].find(warning) != std::string::npos) << text;
  }
}

TEST(Qasm, WarnsWhereQiskitSwapsAGatesInputs) {
  const std::string start = "input float a; input float b; gate g(a, b) q { rx(a) q; ry(b) q; } qubit q;";
  EXPECT_TRUE(parse_qasm(start + "g(a, b) q;", "").warnings.empty());
  EXPECT_EQ(parse_qasm(start + "g(b, a) q;", "").warnings.size(), 1U);
}

}  // namespace
}  // namespace qnag::test
