OPENQASM 2.0;
include "qelib1.inc";
opaque o(a) b;
qreg q[2];
creg c[2];
cu3(1,2^2,ln(3)) q[0],q[1];
measure q -> c;
if(c==3) sx q;
