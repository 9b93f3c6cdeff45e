"""An export, used as its own header says, in Qiskit."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from command import EXAMPLES, result, run
from qiskit import qasm3
from qiskit.quantum_info import Statevector


def follow_the_header(qasm, names, inputs):
    """The readouts by name, and each formula's value."""
    state = Statevector(
        qasm3.loads(qasm).assign_parameters(dict(zip(names, inputs, strict=True)), strict=False)
    )
    readouts = {}
    for name in re.findall(r"\* <([Z\d ]+)>", qasm):
        qubits = [int(z[1:]) for z in name.split()]
        readouts[name] = state.probabilities(qubits) @ ([1, -1] if len(qubits) == 1 else [1, -1, -1, 1])
    values = [
        float(bias)
        + sum(
            float(sign + w) * readouts[name]
            for sign, w, name in re.findall(r"([-+]) (\S+) \* <(.*?)>", terms)
        )
        for bias, terms in re.findall(r'^//    (?:".*": )?(\S+)( [-+] \S+ \* <.*)$', qasm, re.M)
    ]
    return list(readouts.values()), np.array(values)


@pytest.mark.parametrize("flags", [[], ["--circuit", "zz"], ["--regress"]])
def test_circuit_inputs_give_the_models_readouts_on_far_rows_too(flags):
    frame = (
        pd.read_csv(EXAMPLES / "breast_cancer.csv")
        .iloc[::4, [0, 1, 4, -1]]
        .set_axis(["a", "b", "q", "y"], axis=1)
    )
    frame["kind"] = np.resize(["x y", "z"], len(frame))
    frame["day"] = pd.to_datetime(19000 + np.arange(len(frame)), unit="D")
    frame["y"] = frame.y.replace({"benign": 'x\n"*/ h q;'})
    frame.to_csv("t.csv", index=False)
    run("train", "t.csv", "--label", "a" if "--regress" in flags else "y", "--out", "run", *flags)
    new = frame.iloc[:12].copy()
    new[["a", "b", "q"]] *= np.random.default_rng(0).choice([1, 1, -3, 1e6, np.nan], (12, 3))
    new.loc[new.index[0], "kind"] = "unseen"
    new.to_csv("new.csv", index=False)
    found = result("predict", "run", "new.csv", "--readouts", "--circuit-inputs")
    assert found["clipped_rows"] > 5
    qasm = run("export", "run").stdout
    assert re.findall(r"^input float\[64\] (.*);", qasm, re.M) == found["circuit_input_names"]
    header = run("predict", "run", "new.csv", "--circuit-inputs").stdout
    assert ",".join(found["circuit_input_names"]) in header
    for i, inputs in enumerate(found["circuit_inputs"]):
        readouts, values = follow_the_header(qasm, found["circuit_input_names"], inputs)
        assert readouts == pytest.approx(found["readouts"][i], abs=1e-9)
        if "--regress" in flags:
            assert values[0] == pytest.approx(found["predictions"][i])
        else:
            assert np.exp(values) / np.exp(values).sum() == pytest.approx(found["probabilities"][i])
            assert json.dumps(found["predictions"][i]) in qasm
