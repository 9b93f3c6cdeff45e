OPENQASM 3.0;
include "stdgates.inc";
const int n = 3;
input float[64] θ;
input angle b;
gate g(t) a, c { ctrl @ rx(t/2) a, c; gphase(-t); for int i in [0:1] { h a; } }
qubit[n] q;
bit[2] c;
for int i in [0:2:n-1] { negctrl(1) @ inv @ pow(2) @ g(sin(θ)**2 - b*pi) q[1], q[i], q[2-i]; }
for uint k in {0, 1} barrier q[k:];
c[0] = measure q[-1]; /* comment */
if (c == "01") { reset q; } else if (!c[1]) U(1, 0x2, 3e-1) q[{0, 2}];
