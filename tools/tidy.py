"""Runs clang-tidy on every C++ file of the build, and on the fuzzers."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = Path(sys.executable).with_name("clang-tidy")
# Clang reads GCC's omp.h but for one attribute. One vector target stands for all.
EXTRA = ["-std=c++20", "-DHWY_COMPILE_ONLY_STATIC", "-march=haswell", "-maes", "-D__malloc__(...)=__malloc__"]


def flags_by_file() -> dict[Path, list[str]]:
    flags = {}
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        path, words = Path(entry["file"]), shlex.split(entry["command"])
        if path.is_relative_to(ROOT) and path.relative_to(ROOT).parts[0] in (
            "src",
            "tests",
            "python",
            "bench",
        ):
            pairs = zip(["", *words], words, strict=False)
            flags[path] = [
                word
                for before, word in pairs
                if word.startswith(("-I", "-D", "-isystem")) or before == "-isystem"
            ]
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
