import json
import re
import shlex
from base64 import b64decode
from itertools import compress

import numpy as np
import pandas as pd

from tests import planted


def test_report_writes_the_page_of_a_run(evofs, tmp_path):
    options = ("--max-evaluations", 200, "--folds", 2, "--jobs", 1, "--json")
    summary = json.loads(evofs("select", "--example", "wine", "--out", tmp_path, *options).stdout)
    page = tmp_path / "report.html"
    page.unlink(missing_ok=True)
    assert evofs("report", tmp_path).stdout.strip() == str(page)
    assert f"<h1>Keep {len(summary['selected'])} of 13 columns" in page.read_text(encoding="utf-8")


def test_report_refuses_a_folder_without_results(evofs, tmp_path):
    assert "holds no run.json or comparison.json" in evofs("report", tmp_path, code=2).stderr
    assert not list(tmp_path.iterdir())


def test_each_apply_command_of_the_page_keeps_the_features_that_it_lists(evofs, tmp_path):
    X, y = planted.additive(n_rows=80, n_columns=12, useful=(1, 5, 9))
    X.assign(label=y).to_csv(data := tmp_path / "data.csv", index=False)
    run = tmp_path / "my run"
    evofs(
        "select", data, "--target", "label", "--out", run, "--folds", 2, "--max-evaluations", 200, "--jobs", 1
    )
    page = (run / "report.html").read_text(encoding="utf-8")
    shown = json.loads(re.search('<script id="data".*?>(.*?)</script>', page)[1])
    assert len(shown["choices"]) > 1
    for place, choice in enumerate(shown["choices"]):
        paths = {"DATA": data, "FILE": (out := tmp_path / f"{place}.csv")}
        evofs(*(paths.get(word, word) for word in shlex.split(choice["command"])[1:]))
        bits = np.unpackbits(np.frombuffer(b64decode(choice["bits"]), np.uint8), bitorder="little")
        assert set(pd.read_csv(out)) - {"label"} == set(compress(shown["names"], bits))
