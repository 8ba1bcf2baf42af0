"""The report in headless Chromium."""

import json
import shlex
import shutil
from dataclasses import replace

import numpy as np
import pytest

from evofs.front.pareto import ParetoFront
from evofs.report.page import write_report
from tests.report import results
from tests.report.results import NAMES

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
PATIENCE = 30_000


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("There is no chromium on the PATH.")
    expect.set_options(timeout=PATIENCE)
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    with playwright.sync_playwright() as driver:
        yield (browser := driver.chromium.launch(executable_path=chromium, args=quiet))
        browser.close()


@pytest.fixture
def report(browser, tmp_path):
    """Open a result's report. The test fails if the page logs an error or asks for anything but itself."""
    faults, contexts = [], []

    def open_report(result, **device):
        address = write_report(results.saved(result, tmp_path / "my run")).as_uri()
        contexts.append(
            browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"], **device)
        )
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.on("console", lambda line: line.type in ("error", "warning") and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(address)
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert faults == []


def centre(page, chart, point):
    """Where a point of a chart is on the screen."""
    marker = page.locator(f"#{chart} .scatterlayer .point").nth(point)
    marker.scroll_into_view_if_needed()
    box = marker.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def expect_features(page, *columns):
    expect(page.locator("#features .name")).to_have_text([NAMES[column] for column in columns])


def copied(page, button):
    # The label changes only for a moment, which polling can miss.
    page.locator(button).evaluate(
        """button => {
            window.label = new Promise(resolve => {
                new MutationObserver(() => resolve(button.textContent)).observe(button, { childList: true });
                setTimeout(resolve, 30000);
            });
        }"""
    )
    page.locator(button).click()
    assert page.evaluate("window.label") == "Copied"
    return page.evaluate("navigator.clipboard.readText()")


def test_pointing_lists_a_subset_and_a_click_holds_it(report, tmp_path):
    page = report(results.run())
    expect_features(page, 0, 3, 2)
    page.mouse.move(*centre(page, "curve", 1))
    expect_features(page, 0, 2)
    page.mouse.move(0, 0)
    expect_features(page, 0, 3, 2)

    page.mouse.move(*centre(page, "curve", 0))
    expect_features(page, 1)
    page.mouse.click(*centre(page, "curve", 0))
    page.mouse.move(0, 0)
    expect(page.locator("#curve .hovertext")).to_have_count(0)
    expect_features(page, 1)
    expect(page.locator("#detail")).to_have_text("Held-out macro-F1: 0.500 ± 0.020")
    assert copied(page, "#copy-names") == "</script><b>x"
    command = ["evofs", "apply", str(tmp_path / "my run"), "DATA", "--out", "FILE", "--max-features", "1"]
    assert shlex.split(copied(page, "[data-copy=apply]")) == command

    page.get_by_label("Subset", exact=True).select_option(label="5 features")
    assert sorted(json.loads(copied(page, "#copy-list"))) == sorted(NAMES[i] for i in results.SUBSETS[3])
    assert page.locator("main b, main i").count() == 0


def test_on_a_phone_a_tap_lists_a_subset_and_nothing_overflows(report):
    page = report(results.run(), viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page.touchscreen.tap(*centre(page, "curve", 4))
    expect_features(page, 0, 3, 2, 4, 5)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_every_column_has_a_row_and_every_fold_a_score(report):
    page = report(results.explained())
    rows = page.locator("#answers tr")
    expect(rows.locator(".name")).to_have_text([NAMES[column] for column in (0, 3, 2, 1, 4, 5, 6, 7)])
    expect(rows.first).to_contain_text("0.200 ± 0.020")
    expect(rows.first.locator("li")).to_have_text([NAMES[1], NAMES[4], NAMES[5]])
    expect(rows.nth(3)).to_contain_text(f"covered by {NAMES[0]}")
    expect(page.locator("#more")).to_be_hidden()
    page.locator("#find").fill("COVERED")
    expect(rows.locator("th")).to_have_text(["4", "5", "6"])
    page.locator("#find").fill("no such")
    expect(page.locator("#count")).to_have_text("No column matches.")
    expect(page.locator("#folds")).to_contain_text("-0.010 to +0.090, so the difference is within noise")
    expect(page.locator("#folds tbody tr").first.locator("td")).to_have_text(
        ["0.750", "0.800", "+0.050", "3", "50", "50"]
    )
    expect(page.locator("#classes dd")).to_have_text(["30 (30.0%)", "70 (70.0%)"])
    assert page.locator("main b, main i").count() == 0


def test_on_a_phone_any_of_50000_columns_can_be_found(report):
    page = report(
        results.explained(50_000), viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True
    )
    expect(page.locator("#count")).to_have_text("20 of 50,000")
    page.locator("#more").tap()
    expect(page.locator("#answers tr")).to_have_count(120)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("#find").fill("gene_49999")
    expect(page.locator("#answers tr")).to_have_text(["50,000gene_499990%adds nothing"])


def test_a_subset_that_apply_cannot_reach_gets_no_command(report):
    page = report(results.run(results.criteria_front()))
    expect(page.locator("h1")).to_contain_text("There is no held-out score")
    page.mouse.move(*centre(page, "objectives", 2))
    expect_features(page, 1, 3)
    expect(page.locator("#apply")).to_be_hidden()
    page.mouse.move(*centre(page, "objectives", 1))
    expect_features(page, 0, 2)
    expect(page.locator("#apply")).to_contain_text("--max-features 2")


def test_all_columns_can_be_the_pick_and_the_baseline_can_be_missing(report):
    curve = replace(results.front().curve, baseline=np.full(2, np.nan))
    front = results.front(recommended=np.ones(8, bool), curve=curve)
    page = report(results.run(front, baseline_score=None, stability=None, notes=["Stopped early."]))
    expect(page.locator("#features li")).to_have_count(8)
    expect(page.locator("#curve .legendtext")).to_have_text(["Recommended"])
    expect(page.locator(".notes")).to_have_text("Stopped early.")
    assert "--max-features" not in page.locator("#apply").inner_text()


def test_a_lone_subset_without_any_score_is_still_listed(report):
    page = report(results.run(ParetoFront(results.masks_of([[1, 4]]), [[2]], ["size"], NAMES)))
    expect_features(page, 1, 4)
    assert page.locator(".chart").count() == 0


def test_a_comparison_draws_its_methods_as_text(report):
    page = report(results.comparison(), viewport={"width": 360, "height": 740})
    expect(page.locator("h1")).to_have_text(results.comparison().verdict)
    expect(page.locator("#methods .ytick")).to_contain_text(["all columns", "<b>$a_b$", "broken"])
    expect(page.locator("#methods .legendtext")).to_have_text(["knn", "<b>svm"])
    expect(page.locator("table").first).to_contain_text("Failed: <i>No</i>")
    assert page.locator("main b, main i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
