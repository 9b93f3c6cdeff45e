"""What an editor or a notebook can see of results and jobs."""

import inspect
import typing

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from command import EXAMPLES

import qnag
from qnag import _options


def test_the_declared_attributes_are_the_keys_that_results_have():
    rows = np.random.default_rng(0).normal(size=(60, 2))
    frame = pd.DataFrame({"a": rows[:, 0], "b": rows[:, 1], "g": np.arange(60) // 2, "y": rows.sum(1)})
    hydrogen = qnag.Molecule(np.diag([-1.25, -0.5]), np.full((2, 2, 2, 2), 0.2), 2)
    results = [
        qnag.train(steps=2, cv=2, qubits=2, layers=1),
        qnag.train(frame, regress=True, group="g", cv=2, steps=2, qubits=2, layers=1, batch=8, penalty=1),
        qnag.descend("x^2", optimizer="gd", lr=100),
        qnag.maxcut(EXAMPLES / "petersen.txt", layers=1, steps=2, shots=10),
        qnag.maxcut(nx.path_graph(3), optimizer="nag,adam", starts=2, steps=2, trace=True),
        qnag.minimize(qnag.Expectation(qnag.Circuit(1).ry("t", 0), "Z0")),
        qnag.minimize(hydrogen),
    ]
    declared = set(typing.get_type_hints(qnag.Result))
    assert {key for found in results for run in [found, *found.get("runs", [])] for key in run} == declared
    for found in results:
        shown = declared.intersection(dir(found))
        assert shown == {name for name in declared if hasattr(found, name)} >= set(found)
    assert [(found.get("exactness"), found.get("device")) for found in results[1:4]] == [
        ("exact", "cpu"),
        (None, None),
        ("sampled", "cpu"),
    ]


@pytest.mark.parametrize(
    ("job", "kind"),
    [
        (qnag.train, _options.TrainOptions),
        (qnag.descend, _options.RunOptions),
        (qnag.maxcut, _options.MaxcutOptions),
        (qnag.minimize, _options.MinimizeOptions),
    ],
)
def test_a_jobs_signature_lists_its_keywords(job, kind):
    parameters = inspect.signature(job).parameters
    assert set(parameters) > {"callback", *kind.__annotations__}
    assert parameters["steps"].annotation == "int | None"
    assert all(each.kind is not each.VAR_KEYWORD for each in parameters.values())


def test_the_defaults_in_a_signature_are_the_real_ones():
    energy = qnag.Expectation(qnag.Circuit(1).ry("t", 0), "Z0")
    arguments = inspect.signature(qnag.minimize).bind(energy, [1.0])
    arguments.apply_defaults()
    assert qnag.minimize(*arguments.args, **arguments.kwargs).x == qnag.minimize(energy, [1.0]).x
