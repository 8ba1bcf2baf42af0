import json
import os
import subprocess
import sys

import pytest

from evofs.errors import InputError
from evofs.report.page import write_report
from tests.report import results


def test_the_page_opens_with_the_answer_and_says_how_to_repeat_the_run(tmp_path):
    path = write_report(results.saved(results.run(), tmp_path))
    assert path == tmp_path / "report.html"
    body = path.read_text(encoding="utf-8").partition("<script")[0].replace("\xa0", " ")
    assert "<h1>Keep 3 of 8 columns: held-out macro-F1 0.780 ± 0.030, against 0.820 with all columns." in body
    for fact in ("0.47", "an identifier", "&lt;i&gt;id", "--seed 7", "2.9.9", "&lt;i&gt;kept"):
        assert fact in body
    assert "<i>" not in body
    assert "<b>" not in body


def test_of_a_run_and_a_comparison_the_newer_is_reported(tmp_path):
    results.saved(results.run(), results.saved(results.comparison(), tmp_path))
    for older, heading in (("run.json", "<h1>With 2 of 8"), ("comparison.json", "<h1>Keep 3 of 8")):
        os.utime(tmp_path / older, (len(older), 100 - len(older)))
        assert heading in write_report(tmp_path).read_text(encoding="utf-8")


@pytest.mark.parametrize("lost", ["metric", "versions", "left_out"])
def test_a_damaged_run_is_refused_and_the_old_page_stays(tmp_path, lost):
    page = write_report(results.saved(results.run(), tmp_path))
    before = page.read_bytes()
    content = json.loads((tmp_path / "run.json").read_text())
    del content["summary"][lost]
    (tmp_path / "run.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match="is damaged"):
        write_report(tmp_path)
    assert page.read_bytes() == before


def test_the_page_does_not_pay_for_importing_matplotlib_or_scipy():
    code = "import sys, evofs.report.page; sys.exit(bool({'matplotlib', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
