#pragma once

// Gates that other tools' exports use without defining them, in terms of the table's, with their phases.

#include <string_view>

namespace qnag {

/// Amazon Braket's, which need no include.
constexpr std::string_view kBraketGates = R"(
gate i a { id a; }
gate si a { sdg a; }
gate ti a { tdg a; }
gate v a { sx a; }
gate vi a { sxdg a; }
gate phaseshift(t) a { p(t) a; }
gate prx(t, f) a { rz(-f) a; rx(t) a; rz(f) a; }
gate gpi(f) a { rz(-f) a; x a; rz(f) a; }
gate gpi2(f) a { prx(pi / 2, f) a; }
gate cnot a, b { cx a, b; }
gate cv a, b { csx a, b; }
gate cphaseshift(t) a, b { cp(t) a, b; }
gate cphaseshift00(t) a, b { negctrl(2) @ gphase(t) a, b; }
gate cphaseshift01(t) a, b { negctrl @ p(t) a, b; }
gate cphaseshift10(t) a, b { negctrl @ p(t) b, a; }
gate xx(t) a, b { rxx(t) a, b; }
gate yy(t) a, b { ryy(t) a, b; }
gate zz(t) a, b { rzz(t) a, b; }
gate xy(t) a, b { rxx(-t / 2) a, b; ryy(-t / 2) a, b; }
gate iswap a, b { xy(pi) a, b; }
gate pswap(t) a, b { swap a, b; rzz(t) a, b; gphase(t / 2); }
gate ecr a, b { rzx(pi / 2) a, b; x a; }
gate ms(f, g, t) a, b { rz(-f) a; rz(-g) b; rxx(t) a, b; rz(f) a; rz(g) b; }
gate ccnot a, b, c { ccx a, b, c; }
)";

/// Those of Quantinuum's hqslib1.inc that the table lacks.
constexpr std::string_view kQuantinuumGates = R"(
gate Rz(t) a { rz(t) a; }
gate U1q(t, f) a { rz(-f) a; rx(t) a; rz(f) a; }
gate ZZ a, b { rzz(pi / 2) a, b; }
gate RZZ(t) a, b { rzz(t) a, b; }
gate Rxxyyzz(f, g, t) a, b { rxx(f) a, b; ryy(g) a, b; rzz(t) a, b; }
gate cs a, b { cp(pi / 2) a, b; }
gate csdg a, b { cp(-pi / 2) a, b; }
)";

}  // namespace qnag
