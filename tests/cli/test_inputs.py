"""Files as users have them, through the whole command."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.planted import additive

QUICK = ("--max-evaluations", 100, "--folds", 2, "--jobs", 1)


@pytest.fixture
def frame():
    X, y = additive(80, 4, (1,))
    return X.round(4).assign(**{"class": np.where(y == y[0], "tree", "car")})


@pytest.fixture
def select(evofs, tmp_path):
    def run(content, *arguments, code=0):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        result = evofs("select", tmp_path / "t.csv", *QUICK, "--json", *arguments, code=code)
        return json.loads(result.stdout or "{}"), result.stderr

    return run


def test_a_messy_file_gives_the_clean_result(select, frame):
    clean, _ = select(frame)
    text = (
        frame.to_csv(index=False, sep=";", decimal=",").replace("class", "class ").replace("tree", "tree ", 5)
    )
    messy, said = select("\ufeffMy table\n\n" + text.replace("\n", "\r\n"), "--target", "Class")
    for key in ("target", "n_rows", "n_features", "selected", "heldout_score"):
        assert messy[key] == clean[key]
    assert "80 rows, 4 candidate columns" in said
    assert "Target 'class': classification, 2 classes" in said


def test_an_unknown_target_lists_the_near_names(select, frame):
    wide = frame.assign(**{f"extra{i}": 0 for i in range(20)})
    assert "The nearest are 'class'" in select(wide, "--target", "clas", code=2)[1]


def test_a_bad_cell_stops_the_run_only_if_its_column_is_used(select, frame):
    frame["c2"] = frame["c2"].astype(object).where(frame.index != 5, "12..5")
    assert "line 7, column 'c2' has '12..5'" in select(frame, code=2)[1]
    assert select(frame, "--ignore", "c2")[0]["n_features"] == 3


def test_no_header(select, frame):
    summary, said = select(frame.to_csv(index=False, header=False))
    assert (summary["n_rows"], summary["target"]) == (80, "column_5")
    assert "no header" in said


def test_row_numbers_and_file_names_are_not_features(select, frame):
    frame = frame.sort_values("class", ignore_index=True)
    frame = frame.assign(name=[f"{i}.wav" for i in range(80)], frameTime=np.arange(80) / 10)
    summary, said = select(frame.to_csv())
    assert summary["n_features"] == 4
    assert "Left out (row numbers): 'Unnamed: 0'" in said
    assert list(summary["left_out"]) == ["Unnamed: 0", "name", "frameTime"]


def test_a_copy_of_the_target_gets_a_warning(select, frame):
    _, said = select(frame.assign(code=frame["class"].map({"tree": 1, "car": 2})))
    assert said.count("'code'") == 1
    assert "Warning: Column 'code' gives the target away" in said


def test_near_copies_of_a_subject_score_at_chance_with_a_group(select):
    random = np.random.default_rng(0)
    subject = np.repeat(np.arange(60), 6)
    values = random.normal(size=(60, 8))[subject] + random.normal(0, 0.01, (360, 8))
    table = (
        pd.DataFrame(values)
        .add_prefix("x")
        .assign(subject=subject, label=random.permutation(60)[subject] % 2)
    )
    leaky, _ = select(table, "--ignore", "subject")
    assert leaky["heldout_score"] > 0.8
    assert select(table)[0]["heldout_score"] < 0.65
    assert select(table, "--group", "subject")[0]["heldout_score"] < 0.65


def test_a_rating_with_gaps(select, frame):
    frame["class"] = np.where(frame.index < 10, np.nan, frame.index % 5 + 1)
    summary, said = select(frame)
    assert (summary["task"], summary["n_rows"]) == ("classification", 70)
    assert "classification, 5 classes" in said
    assert "Left out 10 of 80 rows" in said
    assert select(frame, "--task", "regression")[0]["task"] == "regression"


def test_labels_that_are_all_missing_can_be_supplied(select, frame, tmp_path):
    frame["name"] = [f"{i}.wav" for i in range(80)]
    header = "".join(f"@attribute c{i} numeric\n" for i in range(4))
    header = f"@relation r\n{header}@attribute class {{tree,car}}\n@attribute name string\n@data\n"
    text = header + frame.assign(**{"class": "?"}).to_csv(index=False, header=False)
    said = select(text, code=2)[1]
    assert "The labels are missing" in said
    assert "--labels FILE" in said
    frame[["name", "class"]][::-1].to_csv(tmp_path / "labels.csv", index=False)
    assert select(text, "--labels", tmp_path / "labels.csv")[0]["heldout_score"] > 0.8


def test_samples_as_columns(evofs, data_dir):
    files = data_dir / "files"
    layout = ("--transpose", "--labels", files / "biobase_pData.txt", "--target", "type")
    summary = json.loads(evofs("select", files / "biobase_exprsData.txt", *layout, *QUICK, "--json").stdout)
    assert (summary["n_rows"], summary["n_features"]) == (26, 500)


def test_names_stay_text_in_the_terminal_and_the_results(evofs, frame, tmp_path):
    names = ["=1+1", "</script><b>x", "[red]", "$a_b$"]
    frame.set_axis([*names, "class"], axis=1).to_csv(tmp_path / "t.csv", index=False)
    keep = [part for name in names[:3] for part in ("--keep", name)]
    result = evofs(
        "select", tmp_path / "t.csv", *keep, "--ignore", names[3], *QUICK, "--out", tmp_path / "run"
    )
    assert all(name in result.stdout for name in names[:3])
    assert "(ignored): '$a_b$'" in result.stderr
    assert pd.read_csv(tmp_path / "run" / "front.csv")["features"][0].startswith("'=1+1")
