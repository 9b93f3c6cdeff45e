"""Runs the README's Python on whichever qnag is installed."""

import re
from pathlib import Path

readme = (Path(__file__).resolve().parent.parent / "README.md").read_text(encoding="utf-8")
(example,) = re.findall(r"^```python\n(.*?)^```", readme, re.M | re.S)
exec(example)
