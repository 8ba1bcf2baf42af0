import json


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
