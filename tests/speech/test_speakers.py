import numpy as np
import pandas as pd
import pytest

from evofs import InputError, normalize_speakers


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    columns = {"pitch": rng.normal(200, 50, 12), "speaker": [3, 8, 9] * 4, "count": rng.integers(99, size=12)}
    columns |= {"flat": 0.1, "emotion": "joy", "valence": rng.random(12)}
    table = pd.DataFrame(columns, index=[5] * 12)
    table.iloc[0, 0] = np.nan
    return table


def test_equals_z_scores_within_each_speaker(table):
    before = table.copy()
    result = normalize_speakers(table, exclude="valence")
    expected = table.assign(flat=0.0)
    for name in ("pitch", "count"):
        expected[name] = table.groupby("speaker")[name].transform(lambda x: (x - x.mean()) / x.std(ddof=0))
    pd.testing.assert_frame_equal(result, expected)
    pd.testing.assert_frame_equal(table, before)


def test_arrays():
    assert normalize_speakers([[1], [10], [3], [30]], list("abab")).tolist() == [[-1], [-1], [1], [1]]


@pytest.mark.parametrize(
    ("speakers", "message"),
    [
        ("who", "no speaker column"),
        ([1, 2], "12 rows"),
        ([None] + [1] * 11, "missing"),
        ([0] + [1] * 11, "one row"),
    ],
)
def test_mistakes(table, speakers, message):
    with pytest.raises(InputError, match=message):
        normalize_speakers(table, speakers)
