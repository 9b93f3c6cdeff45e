"""Each kind of report, in a real browser."""

import csv
import io
import shutil
from pathlib import Path

import pytest
from command import EXAMPLES, H2, IRIS, result, run, write, write_table
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        arguments = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]  # WebGL with no graphics card
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


@pytest.fixture
def open_report(browser):
    page = browser.new_page(viewport={"width": 1240, "height": 900})
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.endswith("report.html") or faults.append(request.url))

    def open_run(found):
        page.goto(Path(found["out"], "report.html").absolute().as_uri(), timeout=120_000)
        expect(page.locator("footer")).to_contain_text("Made by qnag")
        assert page.locator("h1").inner_text() == found["finding"]
        return page

    yield open_run
    page.close()
    assert faults == []


@pytest.mark.parametrize(
    ("arguments", "status", "heading"),
    [
        (["train"], 0, "Decision map"),
        (["train", "--regress", "--label", "petal width (cm)"], 0, "Baseline: linear regression"),
        (
            ["train", "--model", "least-squares", "--optimizer", "nag", "--lr", 1, "--readout"],
            3,
            "The point on qubits",
        ),
        (["descend", "bowl", "--optimizer", "gd,nag", "--lr", "0.01,1"], 0, "The path on the surface"),
        (["minimize", EXAMPLES / "lih.qasm", EXAMPLES / "lih.txt"], 0, "Gap to the exact value"),
        (["minimize", *H2, "--shots", 10, "--steps", 20000], 0, "The likeliest states"),
        (["maxcut", EXAMPLES / "petersen.txt"], 0, "The best cut found"),
    ],
)
def test_a_report_opens_offline_and_stays_small(open_report, arguments, status, heading):
    found = result(*arguments, status=status)
    page = open_report(found)
    expect(page.get_by_role("heading", name=heading)).to_be_visible()
    assert len(page.locator("#data").text_content()) < 300_000


def test_a_models_panels(open_report):
    found = result("train", "--cv", 4)
    page = open_report(found)

    def traces(heading):
        return page.locator("section", has_text=heading).locator(".chart").evaluate("(area) => area.data")

    assert traces("Beside the baselines")[0]["x"] == found["fold_scores"]
    assert traces("Validation curve")[-1]["x"] == [found["penalty"]]
    assert traces("Recall of each class")[0]["y"] == pytest.approx(found["recall"], abs=1e-5)
    assert len({shade for row in traces("Decision map")[0]["z"] for shade in row}) > 30
    assert {"Encoder", "Readouts", "Head"} <= set(page.locator("svg.drawing text").all_text_contents())
    for chart in page.locator(".chart:has(.legend)").all():
        toolbar = chart.locator(".modebar").bounding_box()
        assert toolbar["y"] + toolbar["height"] <= chart.locator(".legend").bounding_box()["y"]


def test_compared_plots_share_their_axes(open_report):
    page = open_report(result("train", "--regress", "--label", "petal width (cm)"))
    own, baseline = (page.locator(".chart").nth(i).evaluate("(area) => area.layout") for i in range(2))
    assert own["yaxis"]["range"] == baseline["yaxis"]["range"] == baseline["xaxis"]["range"]


def test_the_animation_plays_and_scrubs(open_report):
    page = open_report(
        result("descend", "x^2", "--init", "x=3", "--optimizer", "nag", "--lr", 0.1, "--steps", 4)
    )
    head = "document.querySelector('.chart').data[3].x[0]"
    page.get_by_role("slider").fill("1")
    assert page.evaluate(head) == pytest.approx(2.4)
    page.get_by_role("button", name="Play").click()
    expect(page.locator("output")).to_have_text("step 4 of 4", timeout=60_000)
    assert page.evaluate(head) == pytest.approx(-0.2600448)
    assert page.locator(".command").inner_text().startswith("qnag descend 'x^2' --init x=3")


def test_users_text_stays_text(open_report):
    tag, formula = "</script><b>x", "=1+1"
    rows = [
        [*row.split(",")[2:4], [tag, formula, "-1"][i // 50]]
        for i, row in enumerate(IRIS.read_text().splitlines()[1:])
    ]
    table = write_table("<i>{{data}}.csv", [tag, formula, "<u>kind"], rows)
    found = result("train", table)
    page = open_report(found)
    assert sorted(
        page.locator("section", has_text="Decision map").locator(".legendtext").all_text_contents()
    ) == ["-1", tag, formula]
    assert page.locator("b, i, u").count() == 0
    assert next(csv.reader(io.StringIO(run("predict", found["out"], table).stdout))) == [
        "prediction",
        "-1",
        tag,
        "'=1+1",
    ]
    page = open_report(result("maxcut", write("g.txt", f"{tag} b\nb c\n")))
    assert tag in page.locator("svg.drawing text").all_text_contents()
