"""Containers' limits, by mock cgroup files that a preloaded fopen shows to the command."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from command import run, write

SHIM = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
FILE* fopen64(const char* path, const char* mode) {
  FILE* (*next)(const char*, const char*) = dlsym(RTLD_NEXT, "fopen64");
  return next(strstr(path, "/cgroup") != NULL ? path + 1 : path, mode);
}
FILE* fopen(const char* path, const char* mode) { return fopen64(path, mode); }
"""


def run_under(files, *words, status=0):
    subprocess.run(["cc", "-shared", "-fPIC", write("shim.c", SHIM), "-o", "shim.so", "-ldl"], check=True)
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write(path, text + "\n")
    return run(*words, status=status, env={"LD_PRELOAD": "./shim.so"})


def test_a_memory_limit_under_a_path_with_colons():
    files = {
        "proc/self/cgroup": "4:memory:/pod.slice:cri:abc",
        "sys/fs/cgroup/memory/pod.slice:cri:abc/memory.limit_in_bytes": "50000000",
    }
    circuit = write("c.qasm", "qubit[23] q; h q;")
    refused = run_under(files, "sample", circuit, "--shots", 1, "--method", "state-vector", status=2)
    assert "may use 42.9 MiB" in refused.stderr


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")
@pytest.mark.parametrize(
    ("files", "is_threaded"),
    [
        ({"proc/self/cgroup": "0::/a/b", "sys/fs/cgroup/a/cpu.max": "50000 100000"}, False),
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "max 100000"}, True),
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "150000 100000"}, True),
        (
            {
                "proc/self/cgroup": "3:cpu,cpuacct:/",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "100000",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
            False,
        ),
    ],
)
def test_a_cpu_quota_limits_the_threads(files, is_threaded):
    cpu = json.loads(run_under(files, "devices", "--json").stdout)["devices"][0]
    assert (cpu["name"] != "1 thread") == is_threaded
