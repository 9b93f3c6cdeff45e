"""The package's import graph, with the imports inside functions and without those that only a type checker reads."""

import ast
import graphlib
import subprocess
import sys

from command import ROOT

SOURCE = ROOT / "python"
FRAMEWORKS = ("jax", "pennylane", "qiskit", "sklearn", "torch")
FILES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.glob("qnag/**/*.py")
}


def executed(node):
    yield node
    is_for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if is_for_types else ast.iter_child_nodes(node):
        yield from executed(child)


def named_modules(path):
    package = path.relative_to(SOURCE).parent.parts
    for node in executed(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            base = ".".join(filter(None, [*start, node.module]))
            for alias in node.names:
                member = f"{base}.{alias.name}"
                yield member if member in FILES or member == "qnag._core" else base


def imports_of(module):
    """Importing from another subpackage runs its `__init__` too."""
    named = set(named_modules(FILES[module]))
    parents = {name.rpartition(".")[0] for name in named if name in FILES}
    return named | {parent for parent in parents if parent and not f"{module}.".startswith(f"{parent}.")}


GRAPH = {module: imports_of(module) for module in FILES}


def is_of_a_framework(module):
    """Whether it is a framework's own, such as `qiskit_aer`, or qnag's package for one."""
    return module.removeprefix("qnag.").startswith((*FRAMEWORKS, "autograd"))


def test_there_is_no_import_circle():
    assert "qnag.torch" in GRAPH["qnag.pennylane.tensors"]  # an import inside a function
    order = list(graphlib.TopologicalSorter(GRAPH).static_order())  # which raises with the circle
    assert order.index("qnag.circuit") < order.index("qnag")


def test_the_core_imports_no_framework():
    core = [module for module in GRAPH if not is_of_a_framework(module)]
    assert "qnag.circuit" in core
    assert [(module, name) for module in core for name in GRAPH[module] if is_of_a_framework(name)] == []


def test_only_the_registry_and_the_lazy_public_names_import_by_name():
    by_name = {module for module, names in GRAPH.items() if "importlib" in names}
    assert by_name == {"qnag._converters", "qnag", "qnag.qiskit"}


def test_a_program_that_uses_no_framework_loads_none():
    program = "import sys, qnag; qnag.Expectation(qnag.Circuit(1), 'Z0', noise={'readout': 0.1})(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "qnag" in loaded and not list(filter(is_of_a_framework, loaded))
