"""Checkpoints, signals, full disks, ranks and stored formats."""

import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from command import EXAMPLES, H2, IRIS, QNAG, ROOT, refusal, result, run, write

ISING = ["minimize", EXAMPLES / "ising.txt", "--layers", 2, "--tolerance", 0]
TRAIN = ["train", "--cv", 2, "--starts", 2, "--steps", 25]
TRAINED_LOSS = {"format-1": 0.11630611467786874, "format-2": 0.18213948746632758}
OPTIMIZERS = re.findall(r'\.name = "([^"]+)"', (ROOT / "src/qnag/optimize/rule_table.cc").read_text())
ENDLESS = ["train", "--optimizer", "adam", "--steps", 10**9, "--tolerance", 0]


def start(*arguments, ranks=0, **options):
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(ranks)] if ranks else []
    command = [*launcher, QNAG, *map(str, arguments), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finish(process, status=0):
    out, errors = process.communicate(timeout=120)
    assert process.returncode == status, errors
    return out, errors


def wait_for_progress(process, folder="run"):
    checkpoint = Path(folder, "checkpoint.json")
    while not (checkpoint.exists() and '"steps":' in checkpoint.read_text().split('"runs"')[1]):
        assert process.poll() is None, "the run ended too soon to be stopped"
        time.sleep(0.001)
    return process


def outcome(folder):
    """Everything but the time and the place."""
    found = json.loads(Path(folder, "result.json").read_text())
    files = [
        path.read_bytes()
        for path in (Path(folder, "history.csv"), Path(folder, "model.json"))
        if path.exists()
    ]
    return {key: value for key, value in found.items() if key not in ("seconds", "out")}, files


@pytest.mark.parametrize(
    "job",
    [
        *([*ISING, "--optimizer", name, "--steps", 150] for name in OPTIMIZERS),
        *(
            ["minimize", *H2, "--optimizer", name, "--shots", "auto", "--steps", 200]
            for name in ["auto-nag", "adam", "spsa"]
        ),
        [*ISING, "--starts", 9, "--optimizer", "auto-nag,nag,adam", "--steps", 60],
        ["train", "--batch", 8, "--shots", 5, "--steps", 150],
        ["descend", "rosenbrock", "--optimizer", "nag,gd", "--steps", 100, "--readout"],
        ["maxcut", EXAMPLES / "petersen.txt", "--starts", 8],
        TRAIN,
    ],
)
def test_a_stopped_run_resumes_to_the_same_bits(job):
    run(*job, "--out", "alone")
    # On a busy machine the run must give way to the test that watches it.
    process = wait_for_progress(
        start(*job, "--out", "run", "--checkpoint-every", 0, preexec_fn=lambda: os.nice(15))
    )
    process.send_signal(signal.SIGTERM)
    assert "interrupted" in finish(process, 130)[0]
    run("resume", Path("run").absolute(), cwd="/")
    assert outcome("run") == outcome("alone")
    assert not Path("run/checkpoint.json").exists()


def test_starts_that_share_a_batch_do_not_depend_on_their_company():
    job = ["minimize", *H2, "--starts", 11, "--optimizer", "auto-nag,adam", "--steps", 80]
    for threads in (1, 2):
        run(*job, "--threads", threads, "--out", threads)
    assert outcome("1") == outcome("2")


def test_a_run_stopped_in_its_search_resumes_to_the_same_bits():
    job = ["train", EXAMPLES / "wine.csv", "--cv", 8, "--steps", 5]  # it checkpoints at every step
    run(*job, "--out", "alone")
    process = start(
        *job, "--out", "run", "--checkpoint-every", 0, "--threads", 1, preexec_fn=lambda: os.nice(15)
    )
    checkpoint = Path("run/checkpoint.json")
    while not (checkpoint.exists() and json.loads(checkpoint.read_text())["choices"]):
        assert process.poll() is None
        time.sleep(0.001)
    process.send_signal(signal.SIGTERM)
    finish(process, 130)
    stored = json.loads(checkpoint.read_text())
    assert None in stored["choices"]["quantum"] and not stored["runs"]
    finish(start("resume", "run", ranks=2))
    assert outcome("run") == outcome("alone")


@pytest.mark.slow
def test_fifty_runs_killed_at_random_moments():
    job = [*TRAIN, "--checkpoint-every", 0.002]
    began = time.monotonic()
    run(*job, "--out", "alone")
    length = time.monotonic() - began
    moments = random.Random(0)
    resumed = 0
    for trial in range(50):
        process = start(*job, "--out", trial)
        time.sleep(moments.uniform(0, length))
        process.kill()
        process.communicate()
        if Path(f"{trial}/checkpoint.json").exists() or Path(f"{trial}/result.json").exists():
            resumed += Path(f"{trial}/checkpoint.json").exists()
            run("resume", trial)
            assert outcome(str(trial)) == outcome("alone")
        else:
            assert (
                "no checkpoint" in refusal("resume", trial)
                if Path(str(trial)).exists()
                else "cannot be opened" in refusal("resume", trial)
            )
        shutil.rmtree(str(trial), ignore_errors=True)
    assert resumed > 0


def test_ctrl_c_keeps_the_best_model_and_resume_refuses_what_it_should():
    table = write("t.csv", IRIS.read_text())
    process = wait_for_progress(start(*ENDLESS, table, "--out", "run", "--checkpoint-every", 0.05))
    assert "still writing" in refusal("resume", "run")
    process.send_signal(signal.SIGINT)
    assert json.loads(finish(process, 130)[0])["stop_reason"] == "interrupted"
    assert result("predict", "run", table)["predictions"][0] == "setosa"

    checkpoint = Path("run/checkpoint.json").read_text()
    for text, cause in [
        (checkpoint[:-100], "damaged"),
        (checkpoint.replace("0.", "1.", 1), "checksum"),
        (checkpoint.replace('"format": 3', '"format": 99'), "newer"),
    ]:
        write("run/checkpoint.json", text)
        assert cause in refusal("resume", "run")
    write("run/checkpoint.json", checkpoint)
    write(table, IRIS.read_text().replace("5.1", "5.2", 1))
    assert "inputs have changed" in refusal("resume", "run")
    assert Path("run/checkpoint.json").read_text() == checkpoint


def test_a_full_disk_keeps_the_last_checkpoint_and_the_result():
    job = [*ISING, "--steps", 100]
    expected = result(*job, "--out", "alone")
    process = start(
        *job,
        "--out",
        "run",
        "--checkpoint-every",
        0,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)),
    )
    out, errors = finish(process, 1)
    assert json.loads(out)["value"] == expected["value"]
    assert "cannot be written" in errors
    run("resume", "run")
    assert outcome("run") == outcome("alone")
    assert result(*job, "--out", "/proc/run", status=1)["value"] == expected["value"]


@pytest.mark.parametrize(
    "job",
    [
        ["train", EXAMPLES / "wine.csv"],
        TRAIN,
        [*ISING, "--optimizer", "gd,adam", "--starts", 2, "--steps", 50],
    ],
)
@pytest.mark.slow
def test_ranks_change_no_bit(job):
    for ranks in (1, 2, 3):
        assert json.loads(finish(start(*job, "--out", ranks, ranks=ranks))[0])["out"] == str(
            ranks
        )  # one object: rank 0's
    assert outcome("1") == outcome("2") == outcome("3")


def test_ranks_that_share_light_cones_change_no_bit():
    edges = [(a, (a + step) % 60, 1 + a / 60) for a in range(60) for step in (1, 7)[: 1 + a % 2]]
    graph = write("graph.txt", "".join(f"{a} {b} {weight}\n" for a, b, weight in edges))
    for ranks in (1, 3):
        finish(start("maxcut", graph, "--layers", 2, "--steps", 5, "--out", ranks, ranks=ranks))
    assert outcome("1") == outcome("3") and '"light-cone"' in Path("3/result.json").read_text()


@pytest.mark.parametrize("job", [["train", "--qubits", 7], ["train", "--cv", 3]])
@pytest.mark.slow
def test_a_killed_rank_leaves_a_run_that_other_ranks_finish(job):
    run(*job, "--out", "alone")
    process = wait_for_progress(start(*job, "--out", "run", "--checkpoint-every", 0.001, ranks=2))
    os.kill(int(subprocess.check_output(["pgrep", "--newest", "--parent", str(process.pid)])), signal.SIGKILL)
    process.communicate(timeout=60)
    assert process.returncode != 0
    finish(start("resume", "run", ranks=3))
    assert outcome("run") == outcome("alone")


@pytest.mark.slow
def test_a_failure_on_one_rank_ends_the_job():
    command = [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        QNAG,
        "train",
        IRIS,
        ":",
        QNAG,
        "train",
        "missing.csv",
    ]
    done = subprocess.run(
        [*command[:3], "-n", "1", *command[3:7], "-n", "1", *command[7:]],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 2
    assert "missing.csv: cannot be read" in done.stderr


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (["train", IRIS, "--seed", 1], "seed is 0 on rank 0 and 1 on rank 1"),
        (["predict", "model.json", IRIS], "command is"),
        (["train", "changed.csv"], "different inputs"),
    ],
)
@pytest.mark.slow
def test_ranks_with_different_jobs_refuse_to_run(second, cause):
    write("changed.csv", IRIS.read_text().replace("5.1", "5.2", 1))
    process = start("train", IRIS, "--json", ":", "-n", 1, QNAG, *second, ranks=1)
    assert cause in finish(process, 2)[1]
    assert not Path("runs").exists()


@pytest.mark.parametrize("variable", ["PMI_SIZE", "MV2_COMM_WORLD_SIZE"])
def test_a_rank_under_another_mpis_launcher_refuses_to_run(variable):
    done = run("minimize", *H2, status=2, env=os.environ | {variable: "2"})
    assert "the launcher started 2 ranks" in done.stderr
    assert not Path("runs").exists()


def test_a_built_in_circuit_is_not_a_folder_of_that_name():
    Path("zz").mkdir()
    process = wait_for_progress(start(*ENDLESS, "--circuit", "zz", "--penalty", 1, "--out", "run"))
    process.kill()
    process.communicate()
    assert re.search(r'"circuit": ?"zz"', Path("run/checkpoint.json").read_text())


def test_resuming_clears_partial_files():
    run("descend", "x^2", "--out", "run")
    for name in ("history.csv.1.partial", "model.json.22.partial", "mine.1.partial"):
        write(f"run/{name}", "")
    run("resume", "run")
    assert [path.name for path in Path("run").glob("*.partial")] == ["mine.1.partial"]


def test_files_of_each_stored_format_still_open():
    for version in sorted((ROOT / "tests/formats").glob("format-*")):
        shutil.copytree(version, version.name)
        for model in Path(version.name).glob("*-model.json"):
            expected = json.loads(model.with_name(model.name.replace("model", "predictions")).read_text())
            found = result("predict", model, f"{version.name}/rows.csv")
            assert found["predictions"] == pytest.approx(expected["predictions"])
            assert [p for row in found.get("probabilities", []) for p in row] == pytest.approx(
                [p for row in expected.get("probabilities", []) for p in row]
            )
        stored = result("resume", f"{version.name}/finished")
        exported = write("c.qasm", run("export", f"{version.name}/finished").stdout)
        assert result("eval", exported, f"{version.name}/finished/observable.txt")["value"] == pytest.approx(
            stored["value"]
        )
        for run_stopped in result("resume", f"{version.name}/interrupted")["runs"]:
            assert run_stopped["value"] < 0.1
        # What the release that wrote the checkpoint went on to find.
        trained = result("resume", f"{version.name}/interrupted-train")
        assert trained["value"] == pytest.approx(TRAINED_LOSS[version.name], rel=1e-6)


@pytest.mark.parametrize(
    ("name", "released_value"),
    [("noisy", -0.013620206683438496), ("loops", -4.293485167339128), ("ids", 0.5299944163815001)],
)
def test_a_checkpoint_of_format_2_ends_on_the_problem_that_it_began(name, released_value):
    """Each would be refused or changed if it began today: by its noise, its graph's loops, or its split."""
    shutil.copytree(ROOT / f"tests/formats/format-2/interrupted-{name}", "run")
    assert result("resume", "run")["value"] == pytest.approx(released_value, rel=1e-9)


def checksum(text):
    state = 1
    for word in [*text.encode(), len(text.encode())]:
        state = ((state << 29 | state >> 35) ^ word) * 0x9E3779B97F4A7C15 % 2**64
    return f"{state:016x}"


def killed_checkpoint(*job):
    """Its text up to the checksum."""
    process = wait_for_progress(start(*job, "--checkpoint-every", 0, "--out", "run"))
    process.kill()
    process.communicate()
    return Path("run/checkpoint.json").read_text().rpartition(',\n"checksum"')[0]


def write_checkpoint(body, format_number):
    body = body.replace('"format": 3', f'"format": {format_number}')
    write("run/checkpoint.json", f'{body},\n"checksum": "{checksum(body)}"}}\n')


def test_a_checkpoint_of_format_2_with_shots_drops_its_method():
    """The subspace cannot run this ansatz, so the run ends only if another method is chosen."""
    job = [*ISING, "--shots", 100, "--steps", 300]
    body = killed_checkpoint(*job).replace('"method":""', '"method":"subspace"')
    write_checkpoint(body, 3)
    assert "subspace" in refusal("resume", "run")
    write_checkpoint(body, 2)
    assert result("resume", "run")["value"] == result(*job)["value"]


def test_a_checkpoint_of_format_2_keeps_its_default_layers():
    """On 26 qubits those were eight, and are now four."""
    job = [
        "minimize",
        write("h.txt", "Z25"),
        "--layers",
        8,
        "--optimizer",
        "gd",
        "--lr",
        1e-4,
        "--steps",
        300,
    ]
    body = killed_checkpoint(*job)
    assert '"layers":8' in body
    write_checkpoint(body.replace('"layers":8', '"layers":null'), 2)
    assert result("resume", "run")["parameters"] == result(*job)["parameters"]
