"""A value and gradient on one core beside the peers; then threads, precision, depth and width."""

from __future__ import annotations

import time
from functools import partial

import numpy as np
from driver import Driver, machine_peak
from peers import peers_for
from score_problems import expectation_of, problems
from threads import thread_scaling
from timing import duration, heading, least_seconds, one_core, require_close, row, times_faster
from workloads import WORKLOADS, chain

import qnag

PEERS = ["Lightning", "Qulacs", "JAX"]


def race(name: str, rounds: int, peak: dict[str, float]) -> None:
    """Prints a workload's row."""
    workload = WORKLOADS[name]()
    point = workload.point
    driver = Driver(workload)
    ours = driver.seconds()
    times: dict[str, float] = {}
    with one_core():
        for peer, evaluate in peers_for(workload):
            began = time.perf_counter()
            value, gradient = evaluate(point)
            times[peer] = min(times.get(peer, np.inf), time.perf_counter() - began)
            gap = max(
                abs(value - driver.first["value"]),
                np.abs(gradient - driver.first["gradient"]).max(),
            )
            require_close(f"{peer} on {name}", gap, 1e-9)
            for _ in range(rounds if peer == "JAX" or times[peer] < 5 else 0):  # JAX's first call compiles
                times[peer] = min(times[peer], least_seconds(partial(evaluate, point)))
                ours = min(ours, driver.seconds())
            ours = min(ours, driver.seconds())
    driver.close()
    ratio = min(times.values()) / ours
    shares = [
        driver.first[work] * workload.rows / ours / peak[work] for work in ("operations", "bytes_moved")
    ]
    row(
        name,
        *(duration(times[peer] / workload.rows) if peer in times else "" for peer in PEERS),
        duration(ours / workload.rows),
        times_faster(ratio),
        *(f"{share:.0%}" for share in shares),
        f"{driver.first['peak_memory'] / 2**20:.0f} MiB",
    )


def against_peers(names: list[str], quick: bool) -> None:
    peak = machine_peak()
    print(
        f"\nOne core: {peak['target']}, {peak['operations'] / 1e9:.2f} billion vector multiply-adds a second,",
        end=" ",
    )
    print(f"{peak['bytes_moved'] / 1e9:.0f} GB/s to and from memory.")
    title = "Value and gradient, one core (for a batch, the time of a row)"
    heading(
        title,
        "",
        *PEERS,
        "qnag",
        "Times the best",
        "FMA peak",
        "Memory peak",
        "Peak memory",
    )
    for name in names:
        race(name, 1 if quick else 2, peak)


def metrics() -> None:
    heading("The metric of P parameters, from Python on one core", "", "P", "Time", "In gradients")
    chosen = [
        (problem.name, problem.objective)
        for problem in problems()
        if problem.kind == "chain" or problem.name in ("H4", "LiH", "QAOA, 10, p = 3")
    ]
    for name, energy in [*chosen, ("B12", expectation_of(chain(12)))]:
        assert isinstance(energy, qnag.Expectation)
        point = np.random.default_rng(0).normal(size=len(energy.parameters))
        with one_core():
            seconds, gradient = (
                least_seconds(partial(work, point)) for work in (energy.metric, energy.value_and_gradient)
            )
        row(name, len(point), duration(seconds), f"{seconds / gradient / len(point):.2f} P")


def scaling(quick: bool) -> None:
    thread_scaling()
    metrics()
    heading("qnag against itself", "Change", "Before", "After", "Ratio")

    def compare(change: str, before: partial[float], after: partial[float], invert: bool = False) -> None:
        first, second = (min(times) for times in zip(*[(before(), after()) for _ in range(3)], strict=True))
        row(
            change,
            duration(first),
            duration(second),
            f"{second / first if invert else first / second:.2f}",
        )

    drivers = [
        Driver(chain(20)),
        Driver(chain(20), single=True),
        Driver(chain(20, 20)),
        Driver(chain(20, 200)),
    ]
    compare(
        "B20, single precision",
        partial(drivers[0].seconds),
        partial(drivers[1].seconds),
    )
    if not quick:
        compare(
            "B20, from 20 layers to 200",
            partial(drivers[2].seconds),
            partial(drivers[3].seconds),
            invert=True,
        )
        drivers += [Driver(chain(16, 200)), Driver(chain(16, 2000))]
        compare(
            "B16, from 200 layers to 2000",
            partial(drivers[4].seconds),
            partial(drivers[5].seconds),
            invert=True,
        )
    for driver in drivers:
        driver.close()

    heading("Memory of a gradient", "Circuit", "Time", "Peak memory", "State vectors")
    for qubits, layers in [(24, 4)] if quick else [(24, 4), (24, 20), (28, 4)]:
        driver = Driver(chain(qubits, layers))
        memory = driver.first["peak_memory"]
        row(
            f"B{qubits}, {layers} layers",
            duration(driver.seconds()),
            f"{memory / 2**20:.0f} MiB",
            f"{memory / (16 << qubits):.2f}",
        )
        driver.close()
