"""Runs clang-tidy on every C++ file of the build, and on the fuzzers."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = Path(sys.executable).with_name("clang-tidy")
# One vector target stands for all.
EXTRA = ["-std=c++20", "-DHWY_COMPILE_ONLY_STATIC", "-march=haswell", "-maes"]


def sources_in(unit: Path) -> list[Path]:
    """The project's files in a translation unit. Those of a unity build are each checked alone."""
    if unit.is_relative_to(ROOT / "build/unity"):
        return [Path(name) for name in re.findall(r'#include "(.+)"', unit.read_text())]
    is_ours = any(unit.is_relative_to(ROOT / folder) for folder in ("src", "tests", "python", "bench"))
    return [unit] if is_ours else []


def flags_by_file() -> dict[Path, list[str]]:
    flags = {}
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        kept = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if word.startswith(("-I", "-D", "-isystem")) or before == "-isystem"
        ]
        flags.update(dict.fromkeys(sources_in(Path(entry["file"])), kept))
    return flags | {path: [f"-I{ROOT / 'src'}"] for path in (ROOT / "fuzz").glob("*.cc")}


def main() -> None:
    gcc_headers = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
    extra = [flag for flag in EXTRA if os.uname().machine == "x86_64" or not flag.startswith("-m")]

    def findings(item: tuple[Path, list[str]]) -> str:
        command = [TIDY, "--quiet", item[0], "--", *item[1], *extra, "-idirafter", gcc_headers]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        return "" if done.returncode == 0 else done.stdout or done.stderr

    files = {
        path: flags
        for path, flags in flags_by_file().items()
        if all(part in str(path) for part in sys.argv[1:])
    }
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        reports = [report for report in pool.map(findings, files.items()) if report]
    print(*reports, f"clang-tidy: {len(reports)} of {len(files)} files have findings", sep="\n")
    sys.exit(bool(reports))


if __name__ == "__main__":
    main()
