import moocore
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score

from evofs import InputError
from evofs.search.settings import SPEA_CLASSIC
from experiments.papers import adaptation, brester, li_akagi, open_questions
from experiments.papers.corpus import quadrant_labels

# On so few columns, the threshold selectors rightly warn that none passes.
pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")


def invoke(module, data, out, *options):
    return CliRunner().invoke(module.main, [str(data), "--out", str(out), "--quick", *options])


def run(module, data, out, *options):
    """The tables of a quick run by name, once its figures are seen to exist."""
    result = invoke(module, data, out, *options)
    assert result.exit_code == 0, (result.output, result.exception)
    (folder,) = out.iterdir()
    assert any(folder.glob("*.png"))
    return {path.stem: pd.read_csv(path) for path in folder.glob("*.csv")}


@pytest.fixture
def rated(tmp_path):
    """A folder with a user's table, whose ratings from 1 to 7 follow its first two features."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1, 1, (90, 5))).add_prefix("f")
    table = table.assign(bright=table["f0"] * 2, loud=table["f1"] * 2, file=[f"{i}.wav" for i in range(90)])
    table = table.assign(valence=4 + table["bright"], arousal=4 + table["loud"])
    table.loc[0, "valence"] = np.nan
    table.to_csv(tmp_path / "rated.csv", index=False)
    return tmp_path


def test_brester(data_dir, tmp_path):
    tables = run(brester, data_dir, tmp_path)
    for folds in ("mixed", "speakers"):
        scores, gains = (
            tables[f"{folds}_{name}"].set_index("model") for name in ("f_score", "relative_gain")
        )
        assert scores.shape == (3, 7)
        assert (scores["evofs default"] > 25).all()  # Chance is 14.
        np.testing.assert_allclose(gains, 100 * (scores.div(scores["all columns"], axis=0) - 1), atol=1e-9)
    sizes = tables["mixed_summary"].groupby("method")["size"].first()
    assert sizes["random half"] == sizes["all columns"] / 2
    assert not tables["mixed_f_score"].equals(tables["speakers_f_score"])


def test_li_akagi(data_dir, tmp_path):
    tables = run(li_akagi, data_dir, tmp_path)
    assert tables["primitives"]["target"].tolist() == ["anger", "fear", "happy", "sad", "tender"]
    pooled = tables["dimensions"].filter(like="cc_pooled")
    assert pooled.shape == (3, 6)
    assert (pooled > 0.3).all(axis=None)
    assert tables["emo_large"]["score"].notna().sum() == 5


def test_adaptation_and_its_resuming(data_dir, tmp_path):
    tables = run(adaptation, data_dir, tmp_path)
    assert len(tables["runs"]) == 2 * len(tables["hypervolume"]) == 84
    assert tables["runs"][["search", "heldout"]].stack().between(0.1, 1).all()
    saved = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("output.pkl")}
    pd.testing.assert_frame_equal(run(adaptation, data_dir, tmp_path)["runs"], tables["runs"])
    assert saved
    assert saved == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("output.pkl")}


def test_open_questions(data_dir, tmp_path):
    tables = run(open_questions, data_dir, tmp_path)
    criteria = tables["criteria"].set_index("method")
    assert (criteria["score"] > 14).all()
    assert criteria.loc["distances", "difference"] == 0
    assert (criteria["size"].drop("all columns") <= 8).all()
    assert len(tables["ensembles"]) == 2**4 - 1


def test_brester_on_a_users_ratings(rated):
    options = ["--table", "rated.csv", "--quadrants", "valence", "arousal"]
    options += ["--ignore", "bright", "--ignore", "loud"]
    refused = invoke(brester, rated, rated / "out", *options)
    assert refused.exit_code == 2
    assert "--neutral" in refused.output
    tables = run(brester, rated, rated / "out", *options, "--neutral", "4")
    assert tables["mixed_summary"]["size"].max() == 5
    assert (tables["mixed_f_score"]["SFFS"] > 70).all()
    assert "speakers_f_score" not in tables


def test_li_akagi_on_a_users_ratings(rated):
    refused = invoke(li_akagi, rated, rated / "out", "--table", "rated.csv", "--primitives", "dark")
    assert refused.exit_code == 2
    assert "no column 'dark'" in refused.output
    tables = run(li_akagi, rated, rated / "out", "--table", "rated.csv", "--primitives", "bright, loud")
    assert (tables["dimensions"]["cc P-CCFS"] > 0.95).all()
    assert "emo_large" not in tables


def test_quadrants():
    ratings = pd.DataFrame({"valence": [0, -1, -1, 1], "arousal": [1, 1, -1, -1]})
    expected = ["happy-exciting", "angry-anxious", "sad-bored", "relaxed-serene"]
    assert quadrant_labels(ratings, 0).tolist() == expected
    with pytest.raises(InputError, match="numbers"):
        quadrant_labels(ratings.astype(str), 0)


def test_the_ablations_start_from_the_papers_settings():
    assert adaptation.CLASSIC == SPEA_CLASSIC


def test_hypervolume_is_moocores_on_a_front_and_keeps_dominated_points():
    first, second = np.sort(np.random.default_rng(0).random((2, 20)))
    front = np.column_stack([first[::-1], second])
    assert adaptation.hypervolume(front) == pytest.approx(moocore.hypervolume(front, ref=[1, 1]))
    assert adaptation.hypervolume(np.array([[0.2, 0], [0.6, 0.5]])) == pytest.approx(0.6)


def test_holm():
    np.testing.assert_allclose(adaptation.holm(pd.Series([0.04, 0.01, 0.03])), [0.06, 0.03, 0.06])


def test_votes_and_their_scores_match_the_obvious_ones():
    rng = np.random.default_rng(0)
    predictions, true, precedence = rng.integers(4, size=(6, 50)), rng.integers(4, size=50), rng.random(6)
    members = rng.random((20, 6)) < 0.6
    voted = open_questions.vote(predictions, members, precedence)
    for chosen, row in zip(members, voted, strict=True):
        ballots = predictions[chosen][np.argsort(-precedence[chosen])].T.tolist()
        assert row.tolist() == [max(ballot, key=ballot.count) for ballot in ballots]
    expected = [100 * f1_score(true, row, average="macro") for row in voted]
    np.testing.assert_allclose(open_questions.macro_f1(true, voted), expected)
