"""Random angle expressions, against the values that Qiskit's own `bind` gives."""

import io
import operator
import pickle
import random

import numpy as np
import pytest
from qiskit import QuantumCircuit, qpy
from qiskit.circuit import Parameter, ParameterExpression, ParameterVector
from qnag.qiskit import AdjointGradient, Estimator

PARAMETERS = [Parameter("b"), Parameter("w"), *ParameterVector("v", 2)]
NUMBERS = [0, 0.0, 1, 1.0, -1, 2, 3, 0.5, -0.7]
OPERATORS = [operator.add, operator.sub, operator.mul] * 2 + [operator.truediv, operator.pow]
FUNCTIONS = [
    "sin",
    "cos",
    "tan",
    "arcsin",
    "arccos",
    "arctan",
    "exp",
    "log",
    "abs",
    "sign",
    "conjugate",
    "__neg__",
]


def holder_of(angle):
    circuit = QuantumCircuit(1)
    circuit.ry(angle, 0)
    return circuit


def through_qpy(angle):
    file = io.BytesIO()
    qpy.dump(holder_of(angle), file)
    return qpy.load(io.BytesIO(file.getvalue()))[0].data[0].params[0]


def random_angle(draw, depth, values):
    if depth == 0:
        return draw.choice(PARAMETERS)
    angle = random_angle(draw, depth - 1, values)
    if not isinstance(angle, ParameterExpression) or not angle.parameters:
        return draw.choice(PARAMETERS) + angle
    other = draw.choice(NUMBERS) if draw.random() < 0.5 else random_angle(draw, draw.randrange(depth), values)
    inner = draw.choice(sorted(angle.parameters, key=str))
    changes = [
        *[lambda: draw.choice(OPERATORS)(angle, other), lambda: draw.choice(OPERATORS)(other, angle)] * 4,
        *[lambda: getattr(angle, draw.choice(FUNCTIONS))()] * 3,
        lambda: angle.assign(inner, other),
        lambda: holder_of(angle).assign_parameters({inner: other}).data[0].params[0],
        lambda: angle.gradient(inner),
        lambda: pickle.loads(pickle.dumps(angle)),
        lambda: through_qpy(angle),
    ]
    changed = draw.choice(changes)()
    is_real = not isinstance(changed, ParameterExpression) or value_of(changed, values).imag == 0
    return changed if is_real and "inf" not in str(changed) and "log(0)" not in str(changed) else angle


def value_of(angle, values):
    return complex(angle.bind({parameter: values[parameter] for parameter in angle.parameters}))


def random_case(seed):
    """An angle, a point and its value there, or None where Qiskit finds no moderate real value."""
    draw = random.Random(seed)
    values = {parameter: draw.uniform(0.1, 0.9) for parameter in PARAMETERS}
    try:
        angle = random_angle(draw, draw.randint(1, 6), values)
        value = value_of(angle, values)
    except Exception:  # Qiskit refuses a division by 0, a complex angle, and more
        return None
    return (angle, values, value.real) if angle.parameters and value.imag == 0 and abs(value) < 100 else None


def measured(angle, values):
    circuit = holder_of(angle)
    pub = circuit, ["Z", "X"], [values[parameter] for parameter in circuit.parameters]
    return Estimator().run([pub]).result()[0].data.evs


def test_random_angles_have_qiskits_value():
    cases = {seed: case for seed in range(400) if (case := random_case(seed))}
    assert len(cases) > 250
    for seed, (angle, values, value) in cases.items():
        assert np.allclose(measured(angle, values), [np.cos(value), np.sin(value)], atol=1e-9), (seed, angle)


@pytest.mark.parametrize("kept", [0, 1])
def test_a_cancelled_parameter_stays_out_of_the_angle_and_of_the_cache(kept):
    first, second = PARAMETERS[:2]
    circuits = [holder_of(first + 0 * second), holder_of(second + 0 * first)]
    point = np.array([0.4, 1.3])
    Estimator().run([(circuits[1 - kept], "Z", point)])
    assert Estimator().run([(circuits[kept], "Z", point)]).result()[0].data.evs == pytest.approx(
        np.cos(point[kept])
    )
    (gradient,) = AdjointGradient().run([circuits[kept]], ["Z"], [point]).result().gradients
    assert np.allclose(gradient, -np.sin(point) * (np.arange(2) == kept))
