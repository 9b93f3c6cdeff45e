"""The command on a device, which is OpenCL on the CPU where there is no GPU, and the kernels under other tools."""

import json
import os
import re
import signal
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from command import EXAMPLES, H2, IRIS, ROOT, refusal, result, run, write
from test_resume import finish, outcome, start, wait_for_progress

H4 = [EXAMPLES / "h4.qasm", EXAMPLES / "h4.txt"]
ISING = ["minimize", EXAMPLES / "ising.txt", "--layers", 2, "--tolerance", 0, "--optimizer", "adam"]
NO_DRIVER = os.environ | {"OCL_ICD_VENDORS": "/nowhere", "CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture(scope="module")
def gpu():
    """The flag for the first device of OpenCL, whose loader can be told to misbehave."""
    return ["--device", next(d["device"] for d in result("devices")["devices"] if d["runtime"] == "OpenCL")]


def faulty(**faults):
    return os.environ | {"OPENCL_LAYERS": str(ROOT / "build/tests/libfaulty_driver.so")} | faults


def test_values_and_gradients_are_the_cpus(gpu):
    job = ["eval", *H4, "--at", "random", "--gradient", "--noise", "readout=0.03"]
    expected, found = result(*job), result(*job, *gpu)
    assert expected["method"] != found["method"] == "gpu"
    assert found["value"] == pytest.approx(expected["value"], abs=1e-12)
    assert found["gradient"] == pytest.approx(expected["gradient"], abs=1e-12)
    assert gpu[1] in run(*job, *gpu, "--explain").stderr


def test_a_seed_gives_the_same_bits_on_any_threads(gpu):
    for threads in (1, 3):
        run(
            "minimize",
            *H2,
            "--shots",
            50,
            "--steps",
            20,
            "--starts",
            3,
            *gpu,
            "--threads",
            threads,
            "--out",
            threads,
        )
    assert outcome("1") == outcome("3")


def test_a_model_trains_and_predicts_as_on_the_cpu(gpu):
    job = ["train", "--steps", 15, "--penalty", 1]
    expected, found = result(*job, "--out", "cpu"), result(*job, *gpu, "--out", "gpu")
    assert found["method"] == "gpu" and found["value"] == pytest.approx(expected["value"], abs=1e-8)
    here, there = result("predict", "gpu", IRIS), result("predict", "gpu", IRIS, *gpu)
    assert (here["method"], there["method"]) == ("state-vector", "gpu")
    np.testing.assert_allclose(there["probabilities"], here["probabilities"], rtol=0, atol=1e-12)


def test_maxcut_trains_and_samples(gpu):
    found = result("maxcut", EXAMPLES / "petersen.txt", *gpu)
    assert found["method"] == "gpu" and found["best_cut"] == found["optimal_cut"] == 12


def test_without_a_driver_only_the_cpu_is_listed():
    listed = json.loads(run("devices", "--json", env=NO_DRIVER).stdout)
    assert [device["device"] for device in listed["devices"]] == ["cpu"] and len(listed["absent"]) == 2
    message = run("eval", *H2, "--at", "zeros", "--device", "gpu", env=NO_DRIVER, status=2).stderr
    assert "no GPU" in message and "CUDA: " in message and "OpenCL: " in message
    run("eval", *H2, "--at", "zeros", env=NO_DRIVER)


def test_gpu_never_means_a_cpu():
    if any(device["is_gpu"] for device in result("devices")["devices"]):
        pytest.skip("this machine has a GPU")
    assert "is a CPU" in refusal("eval", *H2, "--at", "zeros", "--device", "gpu")


def test_what_a_device_cannot_run_is_refused(gpu):
    job = ["eval", *H2, "--at", "zeros"]
    assert "must be cpu, gpu" in refusal(*job, "--device", "cuda")
    assert "has no gpu:99" in refusal(*job, "--device", "gpu:99")
    assert "runs on the cpu" in refusal(*job, *gpu, "--method", "density-matrix")
    assert "runs on a gpu" in refusal(*job, "--method", "gpu")
    assert "noise on gates" in refusal(*job, *gpu, "--noise", "depolarizing=0.01")
    wide = write("wide.qasm", "qubit[40] q; ry(1) q; for i in [0:38] cx q[i], q[i + 1];")
    assert "needs 16 TiB of memory" in refusal("sample", wide, *gpu)


def test_a_device_that_disagrees_with_the_cpu_is_refused(gpu):
    message = run("eval", *H2, "--at", "zeros", *gpu, env=faulty(MISREAD="1"), status=2).stderr
    assert "differ from the CPU's" in message


def test_a_failed_call_is_named(gpu):
    message = run("eval", *H2, "--at", "zeros", *gpu, env=faulty(FAIL_AFTER="0"), status=1).stderr
    assert gpu[1] in message and "clEnqueueNDRangeKernel failed" in message


@pytest.mark.parametrize("pace", [[], ["--checkpoint-every", 0]])
@pytest.mark.parametrize(
    "job", [[*ISING, "--steps", 60, "--starts", 2], ["train", "--steps", 12, "--penalty", 1, "--cv", 2]]
)
def test_a_run_that_loses_its_device_goes_on_on_the_cpu(gpu, job, pace):
    expected = result(*job)
    done = run(*job, *gpu, *pace, "--json", env=faulty(FAIL_AFTER="250"))
    found = json.loads(done.stdout)
    assert "goes on from its last checkpoint, on the CPU" in done.stderr
    assert (found["method"], found["steps"]) == ("state-vector", expected["steps"])
    assert found["value"] == pytest.approx(expected["value"], abs=1e-8)


@pytest.mark.parametrize("where", ["own", "gone", "cpu"])
def test_a_stopped_run_resumes_on_its_device_or_the_cpu(gpu, where):
    job = [*ISING, "--steps", 200, *gpu]
    expected = result(*job, "--out", "alone")
    process = wait_for_progress(
        start(*job, "--out", "run", "--checkpoint-every", 0, preexec_fn=lambda: os.nice(15))
    )
    process.send_signal(signal.SIGTERM)
    finish(process, 130)
    done = run(
        "resume",
        "run",
        *(["--device", "cpu"] if where == "cpu" else []),
        env=NO_DRIVER if where == "gone" else None,
    )
    assert ("on the CPU" in done.stderr) == (where == "gone")
    if where == "own":
        assert outcome("run") == outcome("alone")
    else:
        found = outcome("run")[0]
        assert found["method"] == "state-vector" and found["value"] == pytest.approx(
            expected["value"], abs=1e-8
        )


def test_oclgrind_finds_no_race_and_no_bad_access():
    environment = os.environ | {
        "OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
        "CUDA_VISIBLE_DEVICES": "",
        "QNAG_TEST_DEVICE": "gpu:0",
        "OCLGRIND_DATA_RACES": "1",
        "OCLGRIND_UNIFORM_WRITES": "1",
        "OCLGRIND_CHECK_API": "1",
    }
    assert "Oclgrind" in run("devices", env=environment).stdout
    command = [ROOT / "build/tests/qnag_tests", "--gtest_filter=GpuKernels.*"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "[       OK ]" in done.stdout, done.stdout[-2000:]
    assert re.sub(r"\d+ warnings? generated.\n", "", done.stderr)[:2000] == ""


@pytest.mark.parametrize("card", ["sm_80", "sm_90"])
@pytest.mark.parametrize(("real", "bits"), [("double", "Index"), ("float", "unsigned")])
def test_nvcc_compiles_the_kernels_with_no_spill(card, real, bits):
    (nvcc,) = Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin/nvcc")
    tile_bits = re.search(r"int tile_bits = (\d+)", (ROOT / "src/qnag/methods/gpu/plan.h").read_text())[1]
    options = [
        f"-arch={card}",
        f"-DReal={real}",
        f"-DRealBits={bits}",
        f"-DTILE_BITS={tile_bits}",
        "-Xptxas",
        "-v",
    ]
    done = subprocess.run(
        [nvcc, "-x", "cu", "-cubin", *options, ROOT / "build/gpu_kernels.cl"], capture_output=True, text=True
    )
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    usage = re.findall(
        r"properties for (\w+)\n +(\d+) bytes stack frame, (\d+) bytes spill stores", done.stderr
    )
    assert {spilled for _, _, spilled in usage} == {"0"}
    assert [stack for name, stack, _ in usage if name.endswith("_pass")] == ["0"] * 4
