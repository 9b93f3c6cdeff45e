"""Takes the docs' pictures again, from the reports of the examples that stand above them."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "docs/tutorial.md", *sorted((ROOT / "docs/guides").glob("*.md"))]
PICTURE = r"!\[.*\]\((.*\.png)\)"
SHOWN_PANELS = {"classifier.png": 4}  # two, for any other

CURVE_BESIDE_VALUES = """() => {
    const [, surface, , values] = document.querySelectorAll("section");
    surface.replaceWith(values);
    values.querySelector(".chart").classList.add("tall");
    return Plotly.relayout(values.querySelector(".chart"), { autosize: true });
}"""


def make_report(text_above: str, folder: Path) -> dict[str, Any]:
    """By the last command in the text or, if it ends in Python, by all its Python. It gives the command's result."""
    (folder / "examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", text_above, re.M | re.S)
    if blocks[-1][0] == "sh":
        arguments = shlex.split(blocks[-1][1])[1:]
        subprocess.run([ROOT / "build/qnag", *arguments], cwd=folder, check=True, capture_output=True)
        return dict(json.loads(next(folder.rglob("result.json")).read_text()))
    code = "\n".join(block for language, block in blocks if language == "python")
    environment = os.environ | {"PYTHONPATH": str(ROOT / "build/python")}
    subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, check=True)
    return {}


def take_picture(
    browser: Any, result: dict[str, Any], folder: Path, picture: Path, with_finding: bool
) -> None:
    page = browser.new_page(viewport={"width": 1240, "height": 1600})
    page.goto(next(folder.rglob("report.html")).as_uri())
    page.wait_for_timeout(1500)
    if "runs" in result and len(result["runs"][0]["parameters"]) == 1:
        page.evaluate(CURVE_BESIDE_VALUES)
    last = page.locator("section").nth(SHOWN_PANELS.get(picture.name, 2) - 1).bounding_box()
    top = 16 if with_finding else last["y"] - 8
    page.screenshot(
        path=picture, clip={"x": 16, "y": top, "width": 1208, "height": last["y"] + last["height"] + 8 - top}
    )


with sync_playwright() as playwright:
    flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
    chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
    for source in PAGES:
        text = source.read_text()
        for found in re.finditer(PICTURE, text):
            with tempfile.TemporaryDirectory() as scratch:
                made = make_report(text[: found.start()], Path(scratch))
                take_picture(
                    chromium, made, Path(scratch), source.parent / found[1], with_finding=source != PAGES[0]
                )
