import os

import pytest
from command import ROOT

# Child processes, such as joblib's workers and pl-device-test, find the package in the build tree too.
os.environ["PYTHONPATH"] = str(ROOT / "build/python")
# For shard_map and pmap. JAX reads it once.
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
