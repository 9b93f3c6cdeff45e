import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent
EXAMPLES = ROOT / "examples"
QNAG = os.environ.get("QNAG_COMMAND", str(ROOT / "build/qnag"))
IRIS = EXAMPLES / "iris.csv"
H2 = [EXAMPLES / "h2.qasm", EXAMPLES / "h2.txt"]


def run(*arguments, status=0, **options):
    done = subprocess.run(
        [QNAG, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == status, done.stderr + done.stdout[:2000]
    return done


def result(*arguments, status=0):
    return json.loads(run(*arguments, "--json", status=status).stdout)


def refusal(*arguments):
    done = run(*arguments, status=2)
    assert done.stdout == ""
    return done.stderr


def write(name, text):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return name


def write_table(name, header, rows):
    return write(name, "\n".join(",".join(map(str, row)) for row in [header, *rows]) + "\n")


def outside_case(name):
    """A file that is not ours to ship."""
    if "QNAG_CASES" not in os.environ:
        pytest.skip("QNAG_CASES does not name a folder with qasmbench/, molecules/ and tables/penguins.csv")
    return Path(os.environ["QNAG_CASES"]) / name


def case_files(name):
    """The circuit, the observable and the expected values of one of tests/cases."""
    folder = ROOT / "tests/cases" / name
    own = [folder / "circuit.qasm", folder / "observable.txt"]
    return *(
        own if own[0].exists() else [EXAMPLES / f"{name}.qasm", EXAMPLES / f"{name}.txt"]
    ), folder / "expected.json"
