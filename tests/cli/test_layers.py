import re

from command import ROOT


def test_a_folder_includes_only_from_those_above_it():
    layers = re.findall(r"^\| `src/qnag/(\w+)/`", (ROOT / "docs/architecture.md").read_text(), re.M)
    library = ROOT / "src/qnag"
    assert sorted(layers) == sorted(folder.name for folder in library.iterdir())
    for place, layer in enumerate(layers):
        for path in [*(library / layer).rglob("*.cc"), *(library / layer).rglob("*.h")]:
            for included in re.findall(r'^#include "qnag/(\w+)/', path.read_text(), re.M):
                assert included in layers[: place + 1], f"{path} includes from {included}/"


def includes_of(path, library):
    return {library / name for name in re.findall(r'^#include "qnag/(.+)"', path.read_text(), re.M)}


def test_only_the_state_vector_and_the_gpu_see_its_plan():
    library = ROOT / "src/qnag"
    sources = [*library.rglob("*.cc"), *library.rglob("*.h")]
    includes = {path: includes_of(path, library) for path in sources}
    seeing = {library / "methods/state_vector/plan.h"}
    while more := {path for path in sources if includes[path] & seeing} - seeing:
        seeing |= more
    assert {path.relative_to(library).parts[1] for path in seeing} == {"state_vector", "gpu"}


def test_only_the_table_includes_a_method():
    library = ROOT / "src/qnag"
    for path in [*library.rglob("*.cc"), *library.rglob("*.h")]:
        methods = {each.parent for each in includes_of(path, library) if each.match("methods/*/method.h")}
        assert methods <= {path.parent} or path.name == "method_table.cc", path
