"""Writes the reference pages into a folder, from the command's help and the package's signatures and docstrings."""

from __future__ import annotations

import functools
import importlib
import inspect
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

QNAG = os.environ.get("QNAG_COMMAND", str(Path(__file__).resolve().parent.parent / "build/qnag"))
GENERATED = "`make reference` writes this page from the code."

# The names that a module's `__all__` leaves out, since they need a framework.
MODULES = {
    "qnag": ["QuantumClassifier", "QuantumRegressor"],
    "qnag.qiskit": ["FidelityKernel", "JordanWignerMapper"],
    "qnag.jax": [],
    "qnag.torch": [],
}


def help_text(*command: str) -> str:
    return subprocess.check_output([QNAG, *command, "--help"], text=True)


def flag_rows(text: str) -> Iterator[str]:
    """A long flag has its help on the next line."""
    for flag, meaning in re.findall(r"^  (\S+(?: \S+)*)\s{2,}(\S.*)$", text, re.M):
        if flag != "-h,--help":
            yield f"| `{flag.removesuffix(' REQUIRED')}` | {escaped(meaning)} |"


def escaped(text: str) -> str:
    return re.sub(r"([*|])", r"\\\1", text)


def commands_page() -> Iterator[str]:
    yield f"# The command's flags\n\n{GENERATED} [Commands](../commands.md) describes the results."
    for command in re.findall(r"^  ([a-z]+) {3,}", help_text(), re.M):
        text, examples = help_text(command).split("Examples:\n")
        yield f"## qnag {command}\n\n{text.splitlines()[0]}."
        yield "\n".join(["| Argument | Meaning |", "|---|---|", *flag_rows(text)])
        yield f"```bash\n{inspect.cleandoc(chr(10) + examples)}\n```"


def signature(function: Any) -> str:
    """Without types, which an editor shows."""
    parameters = [
        each.replace(annotation=inspect.Parameter.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self" and not each.name.startswith("_")
    ]
    return str(inspect.Signature(parameters))


def description(thing: Any, name: str) -> str:
    text = inspect.cleandoc(thing.__doc__ or "")
    if not text:
        raise SystemExit(f"{name} is public, but has no docstring")
    return text


def is_ours(kind: Any) -> bool:
    return str(kind.__module__).partition(".")[0] == "qnag"


def members(kind: type) -> Iterator[str]:
    """Those that it shares with a framework's base class are in that framework's reference."""
    inherited = {name for base in kind.__mro__ if not is_ours(base) for name in vars(base)}
    own: dict[str, Any] = {}
    for base in filter(is_ours, kind.__mro__):
        own |= {name: member for name, member in vars(base).items() if name not in own}
    for name, member in own.items():
        if name.startswith("_") or name in inherited:
            continue
        if isinstance(member, property | functools.cached_property):
            call, source = name, member
        elif inspect.isroutine(member) and is_ours(getattr(kind, name)):
            call, source = name + signature(getattr(kind, name)), getattr(kind, name)
        else:
            continue
        documented = (
            source
            if source.__doc__
            else next(
                (
                    vars(base)[name]
                    for base in kind.__mro__
                    if name in vars(base) and vars(base)[name].__doc__
                ),
                source,
            )
        )
        yield f"| `{call}` | {escaped(' '.join(description(documented, f'{kind.__name__}.{name}').split()))} |"


def entry(module: str, name: str) -> Iterator[str]:
    thing = getattr(importlib.import_module(module), name)
    yield f"### {name}"
    if not (inspect.isclass(thing) and issubclass(thing, Exception)):
        yield f"`{module}.{name}{signature(thing)}`"
    yield re.sub(r"^(\w+): ", r"- `\1`: ", description(thing, name), flags=re.M)
    if inspect.isclass(thing) and (rows := list(members(thing))):
        yield "\n".join(["| Member | Meaning |", "|---|---|", *rows])


def python_page() -> Iterator[str]:
    yield f"# The Python package's names\n\n{GENERATED} [Python](../python.md) shows how they fit together."
    for module, more in MODULES.items():
        yield f"## {module}"
        for name in sorted([*getattr(importlib.import_module(module), "__all__", []), *more], key=str.lower):
            yield from entry(module, name)


if __name__ == "__main__":
    for page, parts in {"commands.md": commands_page(), "python.md": python_page()}.items():
        Path(sys.argv[1], page).write_text("\n\n".join(parts) + "\n")
