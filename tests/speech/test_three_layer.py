import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, LeaveOneGroupOut, cross_val_predict

from evofs import EvofsWarning, InputError, ThreeLayerRegressor


@pytest.fixture
def corpus():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(160, 12)), index=np.arange(160)[::-1]).add_prefix("f")
    P = pd.DataFrame({"bright": X["f0"] + X["f1"], "heavy": np.cos(1.5 * X["f2"])})
    P += rng.normal(0, 0.05, P.shape)
    Y = pd.DataFrame({"valence": P["bright"] - P["heavy"], "arousal": 5 + 10 * P["heavy"]})
    return X, Y, P, np.tile(list("abcd"), 40)


def quick(**settings):
    return ThreeLayerRegressor(SelectKBest(f_regression, k=2), LinearRegression(), **settings)


class Spy(SelectKBest):
    def __init__(self, score_func=f_regression, k=2, task="auto"):
        super().__init__(score_func, k=k)
        self.task = task

    def fit(self, X, y, groups=None):
        self.groups_ = groups
        return super().fit(X, y)


def test_the_default_finds_planted_features_keeps_names_and_pickles(corpus):
    X, Y, P, _ = corpus
    model = pickle.loads(pickle.dumps(ThreeLayerRegressor().fit(X[:120], Y[:120], primitives=P[:120])))
    assert {"f0", "f1"} <= set(model.features_["bright"])
    assert model.features_["heavy"][0] == "f2"
    assert model.support_.sum() <= 5
    assert not model.shared_["heavy"]
    assert model.score(X[120:], Y[120:]) > 0.9
    pd.testing.assert_frame_equal(model.predict_primitives(X[120:]), P[120:], atol=0.6)
    assert "heavy is near" in model.dimension_regressors_["valence"].rules()
    with pytest.raises(ValueError, match="feature names"):
        model.predict(X.iloc[:, ::-1])


def test_equals_the_layers_chained_by_hand(corpus):
    X, Y, P, _ = (np.asarray(table) for table in corpus)
    masks = [SelectKBest(f_regression, k=2).fit(X, p).get_support() for p in P.T]
    for share, used in (("auto", masks), (True, [np.any(masks, axis=0)] * 2)):
        middle = np.transpose(
            [LinearRegression().fit(X[:, m], p).predict(X[:, m]) for m, p in zip(used, P.T, strict=True)]
        )
        expected = LinearRegression().fit(middle, Y[:, 0]).predict(middle)
        assert quick(share_features=share).fit(X, Y[:, 0], P).predict(X) == pytest.approx(expected)


def test_selectors_get_groups_and_a_regression_task(corpus):
    X, Y, P, groups = corpus
    fitted = ThreeLayerRegressor(Spy(), LinearRegression()).fit(X, Y, P, groups).selectors_["heavy"]
    assert fitted.groups_.tolist() == [0, 1, 2, 3] * 40
    assert fitted.task == "regression"


def test_missing_cells_and_outliers_do_little_harm(corpus):
    X, Y, P, _ = corpus
    X["f0"] = np.exp(3 * X["f0"])
    X.iloc[:4, :3] = np.nan
    model = ThreeLayerRegressor().fit(X[:120], Y[:120], P[:120])
    assert "f0 (percentile)" in model.primitive_regressors_["bright"].rules()
    assert model.score(X[120:], Y[120:]) > 0.8
    assert np.isfinite(model.predict(X)).all()


def test_an_unrelated_primitive_is_pointed_out(corpus):
    X, Y, P, _ = corpus
    with pytest.warns(EvofsWarning, match="'noise' beyond chance"):
        ThreeLayerRegressor().fit(X, Y, P.assign(noise=np.random.default_rng(1).random(160)))


def test_evaluation_leaves_one_group_out_and_scores_by_the_formulas(corpus):
    X, Y, P, groups = corpus
    result = quick().evaluate(X, Y, primitives=P, groups=groups)
    folds = list(LeaveOneGroupOut().split(X, groups=groups))
    expected = cross_val_predict(quick(), X, Y, cv=folds, params={"primitives": P})
    pd.testing.assert_frame_equal(result.dimensions, pd.DataFrame(expected, X.index, Y.columns))
    assert len(result.features) == 4
    assert result.to_frame()["layer"].tolist() == ["primitive"] * 2 + ["dimension"] * 2
    for name, truth, estimates in (("bright", P, result.primitives), ("arousal", Y, result.dimensions)):
        errors = (truth[name] - estimates[name]).abs() / np.ptp(truth[name])
        by_group = [truth[name][groups == group].corr(estimates[name]) for group in "abcd"]
        wanted = [np.mean(by_group), errors.groupby(groups).mean().mean()]
        wanted += [truth[name].corr(estimates[name]), errors.mean()]
        assert result.scores.loc[name].tolist()[1:] == pytest.approx(wanted)


def test_evaluation_finds_nothing_in_noise():
    rng = np.random.default_rng(0)
    X, P = rng.normal(size=(100, 1000)), rng.normal(size=(100, 3))
    model = ThreeLayerRegressor(SelectKBest(f_regression, k=10), LinearRegression())
    assert model.fit(X, P.sum(axis=1), P).score(X, P.sum(axis=1)) > 0.3
    assert model.evaluate(X, P.sum(axis=1), P).scores["cc_pooled"].max() < 0.25


def test_evaluation_is_the_same_in_parallel_and_takes_two_speakers(corpus):
    X, Y, P, groups = corpus
    with parallel_config(backend="threading"):
        serial, parallel = (quick(n_jobs=jobs).evaluate(X, Y, P, groups < "c").scores for jobs in (None, 2))
    pd.testing.assert_frame_equal(serial, parallel)


def test_mistakes(corpus):
    X, Y, P, groups = corpus
    for arguments, message in [
        ((X, Y), "needs primitives="),
        ((X, Y, P[1:]), "160 rows"),
        ((X, Y, P.assign(heavy=1)), "'heavy' has the same value"),
        ((X, Y.mask(Y > 14), P), "'arousal' is missing"),
        ((X.assign(file="a.wav"), Y, P), "'file' is not numeric"),
        ((X.join(Y), Y, P), "'valence' is also a column"),
        ((X, Y, P, groups, KFold(4)), "both sides"),
    ]:
        with pytest.raises(InputError, match=message):
            quick().evaluate(*arguments)


def test_reaches_its_target_on_rated_film_music(data_dir):
    table = pd.read_parquet(data_dir / "ratings/soundtracks.parquet")
    P, Y = table[["anger", "fear", "happy", "sad", "tender"]], table[["valence", "energy", "tension"]]
    X = table.drop(columns=["file", "album", "category", *P, *Y])
    result = ThreeLayerRegressor().evaluate(X, Y, primitives=P, groups=table["album"], cv=5)
    assert result.scores.loc[list(Y), "cc_pooled"].mean() >= 0.66
    assert all(len(set().union(*fold.values())) <= X.shape[1] / 10 for fold in result.features)
