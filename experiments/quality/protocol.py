"""The tables, folds and judges of the quality benchmarks."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from scipy.io import loadmat
from sklearn import datasets
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import f1_score, r2_score
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from experiments.harness import load

SIZES = (5, 10, 20, 40)

#: The tables of the targets. The defaults were tuned on these, and on all but the two unseen lists.
TUNED = (
    *("emodb_is09", "colon", "isolet", "lsvt", "madelon", "movement_libras"),
    *("musk1", "pd_speech_avg", "sonar", "tox_171", "urban_land_cover", "warpar10p"),
)
ALSO_TUNED = (
    *("lymphoma", "pcmac", "emodb_emo_large", "lung_small", "soundtracks", "digits", "alzheimer"),
    *("bladder", "brain", "cell_cycle", "cells", "dna", "fruit", "golub", "khan", "mayonnaise"),
    *("mdrr", "nki70", "phenyl", "phoneme", "prostate"),
)
UNSEEN = (
    *("acsf1", "all_subtype", "basic_motions", "cattle", "coffee", "fashion", "grants", "hgdp", "hiva"),
    *("hsmm", "mouse_diet", "movie_review", "nutrimouse", "orl_faces", "osuleaf", "pig_cvp", "promoter"),
)
TUNED_NUMBERS = ("residential_building", "communities_crime", "riboflavin")
ALSO_TUNED_NUMBERS = ("gasoline", "glucose", "ozone", "pac", "yeast")
UNSEEN_NUMBERS = ("all_age", "birds", "covid", "mice_eqtl", "snow", "wheat")
REGRESSION = TUNED_NUMBERS + ALSO_TUNED_NUMBERS + UNSEEN_NUMBERS


@dataclass(frozen=True)
class Fold:
    """One outer fold, imputed and scaled by its training rows. Selectors see ``X``, ``y`` and ``groups``."""

    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None
    X_test: np.ndarray
    y_test: np.ndarray
    regression: bool

    @property
    def task(self) -> str:
        return "regression" if self.regression else "classification"


#: Maps a fold to column indices, for each size or under one label of its own.
Method = Callable[[Fold], dict[int | str, np.ndarray]]


def _table(data: Path, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    if name == "digits":
        return *datasets.load_digits(return_X_y=True), None
    if name == "lung_small":
        matlab = loadmat(data / "files" / "skfeature_lung_small.mat")
        return matlab["X"], matlab["Y"].ravel(), None
    if name == "soundtracks":
        frame = pd.read_parquet(data / "ratings" / "soundtracks.parquet")
        strongest = frame[["anger", "fear", "happy", "sad", "tender"]].to_numpy().argmax(axis=1)
        return frame.iloc[:, 3:-8].to_numpy(), strongest, frame["album"].to_numpy()
    if (path := data / "packages" / f"{name}.csv").exists():
        frame = pd.read_csv(path).dropna(subset="target")
        if name in UNSEEN:
            # The peers' time limits the rows, and each of five folds needs a row of each class.
            frame = frame.sample(min(len(frame), 1500), random_state=0).sort_index()
            frame = frame[frame.groupby("target")["target"].transform("size") >= 5]
        y, groups = frame.pop("target"), frame.pop("group").to_numpy() if "group" in frame else None
        return frame.to_numpy(), y.to_numpy(), groups
    X, y, groups = load(data, name)
    return X.to_numpy(), y, groups


def written(data: Path, names: tuple[str, ...]) -> tuple[str, ...]:
    """Those of the tables from other packages that have been written to ``data``."""
    return tuple(name for name in names if (data / "packages" / f"{name}.csv").exists())


def folds(data: Path, name: str, seed: int) -> Iterator[Fold]:
    X, y, groups = _table(data, name)
    X, regression = X.astype(float), name in REGRESSION
    y = y.astype(float) if regression else np.unique(y, return_inverse=True)[1]
    splitter = KFold if regression else StratifiedKFold if groups is None else StratifiedGroupKFold
    for train, test in splitter(5, shuffle=True, random_state=seed).split(X, y, groups):
        scaler = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()).fit(X[train])
        inner_groups = None if groups is None else groups[train]
        scaled = scaler.transform(X)
        yield Fold(scaled[train], y[train], inner_groups, scaled[test], y[test], regression)


def judge(method: Method, data: Path, name: str, seed: int) -> pd.DataFrame:
    """A row for each size: 100 × macro-F1 or R² of the pooled predictions, averaged over the judges."""
    regression = name in REGRESSION
    judges = [RidgeCV(np.logspace(-3, 3, 13))] if regression else [LogisticRegression(), SVC(C=3)]
    truth, predictions, kept = [], {}, {}
    with warnings.catch_warnings():
        for category in (ConvergenceWarning, RuntimeWarning, UserWarning):
            warnings.simplefilter("ignore", category)
        for fold in folds(data, name, seed):
            truth.append(fold.y_test)
            for size, columns in method(fold).items():
                models = [clone(model).fit(fold.X[:, columns], fold.y) for model in judges]
                predictions.setdefault(size, []).append([m.predict(fold.X_test[:, columns]) for m in models])
                kept.setdefault(size, []).append(len(columns))
    y, rows = np.concatenate(truth), []
    for size, parts in predictions.items():
        scores = [r2_score(y, p) if regression else f1_score(y, p, average="macro") for p in np.hstack(parts)]
        rows.append((name, seed, size, np.mean(kept[size]), fold.X.shape[1], 100 * np.mean(scores)))
    return pd.DataFrame(rows, columns=["table", "seed", "size", "kept", "columns", "score"])


def cache(out: Path) -> Memory:
    return Memory(out / "cache", verbose=0)


def cached_judge(out: Path) -> Callable[..., pd.DataFrame]:
    """``judge``, remembering its results under ``out`` by the method's name. For peers, which stay fixed."""
    return cache(out).cache(judge, ignore=["data"])


def run(
    jobs: list[tuple[str, Callable[..., pd.DataFrame], Method, str, int]], data: Path, quick: bool
) -> pd.DataFrame:
    """The rows of each (label, judge, method, table, seed), on all cores."""
    calls = (delayed(judging)(method, data, table, seed) for _, judging, method, table, seed in jobs)
    results = Parallel(1 if quick else -1)(calls)
    return pd.concat([rows.assign(method=job[0]) for job, rows in zip(jobs, results, strict=True)])
