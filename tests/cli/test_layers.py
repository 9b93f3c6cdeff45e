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
