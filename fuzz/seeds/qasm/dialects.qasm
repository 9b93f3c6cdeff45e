input float t; qubit[3] q; bit[2] c;
const int n = 5; const angle[3] a = 2.5;
#pragma braket verbatim
box { cnot q[0], q[n / 2]; ms(a, a * 2, float(n) / 2) q[0], q[1]; }
pow(0.5) @ negctrl @ inv @ gpi(1/2) q[0], q[1]; pow(1.5) @ rx(t) q[0]; ctrl @ U(1, 2, 3) q[0], q[1];
gphase(0.1) q[0]; c = measure q[0:1];
if (int[2](c) == -1 || !(c[0] && c == "01")) for i in [1:0] x q; else y q;
include "hqslib1.inc"; U1q(1, 2) q[0];
