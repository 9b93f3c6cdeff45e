"""Talks to the C++ program that times qnag."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from workloads import Classifier, Energy

BUILD = Path(os.environ.get("QNAG_BUILD", Path(__file__).parent.parent / "build"))
PROGRAM = BUILD / "bench/qnag_bench"
ALL_CORES = os.sched_getaffinity(0)
ALL_THREADS = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}


def machine_peak(device: str = "cpu") -> dict[str, Any]:
    return dict(
        json.loads(subprocess.check_output([PROGRAM, *([] if device == "cpu" else ["--peak", device])]))
    )


class InputRefused(Exception):
    """As a workload is that does not fit in memory. The program has printed why."""


class Driver:
    def __init__(
        self, workload: Energy | Classifier, single: bool = False, device: str = "cpu", threads: int = 1
    ) -> None:
        """`threads` are for the first evaluation."""
        spec: dict[str, Any] = {
            "point": workload.point.tolist(),
            "single": single,
            "device": device,
            "threads": threads,
        }
        if isinstance(workload, Energy):
            spec |= {
                "qasm": workload.circuit.qasm(),
                "observable": workload.observable(),
            }
        else:
            spec |= {
                "features": workload.features.ravel().tolist(),
                "labels": workload.labels.tolist(),
            }
            spec |= {
                "classes": workload.classes,
                "qubits": workload.circuit.qubits,
                "readouts": workload.readouts,
            }
            if not workload.has_encoder:
                spec["qasm"] = workload.circuit.qasm(workload.features.shape[1])
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump(spec, file)
            file.flush()
            command = [
                "taskset",
                "-c",
                ",".join(map(str, ALL_CORES)),
                str(PROGRAM),
                file.name,
            ]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            self.first = self.ask("")

    def ask(self, line: str) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        print(line, file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        if not reply and self.process.wait() == 2:
            raise InputRefused
        return dict(json.loads(reply))

    def seconds(self, threads: int = 1, patience: float = 0.3) -> float:
        reply = self.ask(f"{threads} {patience}")
        if not reply["same_bits"]:
            raise SystemExit(f"the gradient changed with {threads} threads")
        return float(reply["seconds"])

    def close(self) -> None:
        self.process.communicate()
