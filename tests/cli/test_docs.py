"""The commands and the Python in the README and the docs run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from command import EXAMPLES, QNAG, ROOT

pytestmark = pytest.mark.slow
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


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


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                f"{page.name}: {path}#{anchor}"
            )


def test_the_reference_is_what_the_code_says():
    subprocess.run([sys.executable, ROOT / "tools/reference.py", "."], check=True)
    for page in (ROOT / "docs/reference").iterdir():
        assert page.read_text() == Path(page.name).read_text(), "run make reference"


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
