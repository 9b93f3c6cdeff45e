"""The commands and the Python in the README and the docs run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from command import EXAMPLES, QNAG, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "sh") + blocks(page, "python")],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run(page):
    Path("examples").symlink_to(EXAMPLES)
    Path("build").symlink_to(Path(QNAG).parent)
    environment = os.environ | {"PATH": f"{Path(QNAG).parent}:{os.environ['PATH']}"}
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if line.startswith(("qnag ", "build/qnag ")):
            done = subprocess.run(line, shell=True, env=environment, capture_output=True, text=True)
            assert done.returncode == (3 if line.endswith("# status 3") else 0), line + done.stderr
    if code := "\n".join(blocks(page, "python")):
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_every_flag_is_documented():
    documented = (ROOT / "docs/commands.md").read_text()
    for command in re.findall(r"^  ([a-z]+) {3,}", run("--help").stdout, re.M):
        assert f"qnag {command}" in documented
        for flag in re.findall(r"^  (--[a-z-]+)", run(command, "--help").stdout, re.M):
            assert f"`{flag}" in documented, flag


@pytest.mark.parametrize(("number", "printed"), [(0, r"-1\.41421"), (1, r"0\.9\d*")])
def test_the_installed_library_builds_the_documented_programs(number, printed):
    page = ROOT / "docs/cpp.md"
    Path("CMakeLists.txt").write_text(blocks(page, "cmake")[0])
    Path("main.cc").write_text(blocks(page, "cpp")[number])
    for command in (
        ["--install", ROOT / "build", "--prefix", "prefix"],
        ["-B", "out", f"-DCMAKE_PREFIX_PATH={Path('prefix').absolute()}"],
        ["--build", "out"],
    ):
        subprocess.run(["cmake", *command], check=True)
    assert re.fullmatch(printed + "\n", subprocess.check_output("out/example", text=True))
    for header in Path("prefix/include").rglob("*.h"):
        for included in re.findall(r'#include "(.+)"', header.read_text()):
            assert Path("prefix/include", included).exists(), header
    assert subprocess.check_output(["prefix/bin/qnag", "--version"], text=True).startswith("qnag ")
