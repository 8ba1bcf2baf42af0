import json

import numpy as np
import pandas as pd
import pytest

from evofs import Run
from evofs.report.plots import plot_fronts


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    names = ["lab_1", "lab_2", "lab_3", "scan_1", "age", "noise"]
    frame = pd.DataFrame(rng.normal(size=(600, 6)), columns=names)
    frame["y"] = frame @ np.array([1, 1, 1, 3, 1, 0]) + 0.1 * rng.normal(size=600)
    frame.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


@pytest.mark.parametrize(
    ("grouping", "prices"),
    [
        (["--feature-groups-by", "(.*)_"], "lab,10\nscan,99.5\n"),
        (["--feature-group", "lab_*"], "lab_*,10\nscan_1,99.5\n"),
    ],
)
def test_a_run_with_costs_goes_by_cost(evofs, table, tmp_path, grouping, prices):
    (tmp_path / "costs.csv").write_text("name,cost\n" + prices)
    run, out = tmp_path / "run", tmp_path / "out.csv"
    options = ["--costs", tmp_path / "costs.csv", "--max-cost", 11, "--folds", 3, "--jobs", 1, "--out", run]
    shown = evofs("select", table, *grouping, *options).stdout
    assert "Keep 4 of 6 columns, at a cost of 11" in shown
    assert next(line for line in shown.splitlines() if "← pick" in line).split()[:2] == ["11", "4"]
    assert "DATA --out FILE --max-cost 10" in (run / "report.html").read_text(encoding="utf-8")

    front = Run.load(run).front
    for ax in front.plot(), plot_fronts({"one": front}):
        assert ax.get_xlabel() == "Cost"
        assert ax.lines[0].get_xdata().tolist() == [1, 10, 11]
    evofs("apply", run, table, "--max-cost", 10, "--out", out)
    assert list(pd.read_csv(out)) == ["lab_1", "lab_2", "lab_3", "y"]
    assert (
        "within 1%" in evofs("apply", run, table, "--max-loss", 0.01, "--out", out, "--force", code=2).stderr
    )


@pytest.mark.parametrize("method", ["evolution", "sffs"])
@pytest.mark.parametrize(("options", "size"), [(["--max-loss", 0.5], 1), (["--min-features", 6], 6)])
def test_a_loss_or_a_least_size(evofs, table, method, options, size):
    result = evofs("select", table, "--method", method, "--folds", 3, "--jobs", 1, "--json", *options)
    assert len(json.loads(result.stdout)["selected"]) == size


def test_the_labels_of_clinical_notes(evofs, data_dir):
    file = data_dir / "files" / "mulan_medical-train_sparse.arff"
    options = ["--max-features", 25, "--max-evaluations", 200, "--folds", 3, "--jobs", 1, "--json"]
    summary = json.loads(evofs("select", file, "--target", "Class-*", *options).stdout)
    assert (summary["task"], len(summary["target"])) == ("multilabel", 45)
    assert {"cough", "fever"} <= set(summary["selected"])
    assert summary["heldout_score"] > summary["baseline_score"] - 0.02
