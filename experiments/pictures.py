"""Draw the manual's pictures of a default run on Emo-DB. Give ``--out docs/images`` to replace them."""

import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from playwright.sync_api import sync_playwright

from evofs import EvolutionarySelector
from evofs.report import plots
from experiments.harness import experiment, load


@experiment
def main(data: Path, out: Path, quick: bool) -> None:
    X, y, speakers = load(data, "emodb_is09")
    selector = EvolutionarySelector(n_jobs=-1, random_state=0).fit(
        X.iloc[:, :: 16 if quick else 1], y, speakers
    )
    out.mkdir(parents=True, exist_ok=True)
    drawings = {
        "front": plots.plot_front,
        "entries": plots.plot_entries,
        "importances": plots.plot_importances,
    }
    for name, draw in drawings.items():
        draw(selector).figure.savefig(out / f"{name}.png", dpi=110)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1160, "height": 810}, offline=True)
        with chdir(folder):  # The page shows the folder's path.
            page.goto(selector.save("run").resolve().as_uri())
        page.wait_for_selector(".main-svg")
        page.screenshot(path=out / "report.png")


if __name__ == "__main__":
    main()
