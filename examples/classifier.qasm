// A classifier for four features, x0 to x3, which qnag scales to run from 0 to 1. The w are trained.
OPENQASM 3.0;
include "stdgates.inc";
input float x0;
input float x1;
input float x2;
input float x3;
input float w0;
input float w1;
input float w2;
input float w3;
input float w4;
input float w5;
input float w6;
input float w7;

gate turn(t0, t1, t2, t3) a, b, c, d { ry(t0) a; ry(t1) b; ry(t2) c; ry(t3) d; }

qubit[4] q;
turn(pi*x0 + w0, pi*x1 + w1, pi*x2 + w2, pi*x3 + w3) q[0], q[1], q[2], q[3];
for int i in [0:2] { cx q[i], q[i + 1]; }
turn(w4, w5, w6, w7) q[0], q[1], q[2], q[3];
