"""Takes the tutorial's pictures again, from the reports of the commands that stand above them."""

import json
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parent.parent
PICTURED = r"```sh\nqnag (.*)\n```\n\n!\[.*\]\((.*)\)"

with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
    arguments = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)
    for command, picture in re.findall(PICTURED, (ROOT / "docs/tutorial.md").read_text()):
        result = json.loads(
            subprocess.check_output([ROOT / "build/qnag", *shlex.split(command), "--json"], cwd=folder)
        )
        page = browser.new_page(viewport={"width": 1240, "height": 1400})
        page.goto(Path(folder, result["out"], "report.html").as_uri())
        page.wait_for_timeout(1500)
        # The map beside the surface; or for one variable, the curve beside the values.
        if len(result["runs"][0]["parameters"]) == 1:
            page.evaluate("""() => {
                const [, surface, , values] = document.querySelectorAll("section");
                surface.replaceWith(values);
                values.querySelector(".chart").classList.add("tall");
                return Plotly.relayout(values.querySelector(".chart"), { autosize: true });
            }""")
        box = page.locator("section").first.bounding_box()
        assert box
        page.screenshot(
            path=ROOT / "docs" / picture,
            clip={"x": 16, "y": box["y"] - 8, "width": 1208, "height": box["height"] + 16},
        )
