"""What the sweep times on one table."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_selection import RFE, RFECV, SelectKBest, SequentialFeatureSelector, mutual_info_classif
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import evofs
from evofs.io.roles import assign_roles
from evofs.report import plots
from evofs.report.page import write_report

CRITERIA = (
    "proxy",
    "intra_class",
    "inter_class",
    "class_correlation",
    "cfs",
    "laplacian",
    "entropy",
    "inconsistency",
)
MODELS = (
    LinearDiscriminantAnalysis(),
    GaussianNB(),
    RidgeClassifier(),
    KNeighborsClassifier(),
    DecisionTreeClassifier(),
)

Call = Callable[[], Any]


class Job(NamedTuple):
    """``prepare`` makes what the calls start from, and is not timed. Any other set-up is."""

    name: str
    ours: Call
    peer_name: str = ""
    peer: Call | None = None
    prepare: Call = lambda: None
    #: A new process starts cold whatever ran before it.
    warms_up: bool = True


@dataclass
class Bench:
    X: np.ndarray
    y: np.ndarray
    folder: Path
    shape: str

    def jobs(self) -> Iterator[Job]:
        for part in self.objectives, self.selectors, self.models, self.comparisons, self.plots, self.files:
            yield from part()

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.X).add_prefix("c")

    @cached_property
    def selector(self) -> evofs.EvolutionarySelector:
        return evofs.EvolutionarySelector(random_state=0).fit(self.frame, self.y)

    @cached_property
    def table(self) -> Path:
        self.frame.assign(target=self.y).to_csv(path := self.folder / "table.csv", index=False)
        return path

    @cached_property
    def run(self) -> Path:
        (path := self.folder / "run").mkdir()
        roles = assign_roles(self.frame.assign(target=self.y), ["target"])
        evofs.Run.of(self.selector, roles, self.table.name, "evolution", "evofs select").save(path)
        return path

    @cached_property
    def comparison(self) -> evofs.Comparison:
        return self.compare()

    def compare(self) -> evofs.Comparison:
        return evofs.compare(self.X, self.y, None, ["f-test", "rfe"], "logit", max_features=5, random_state=0)

    def objectives(self) -> Iterator[Job]:
        X, y = self.X, self.y
        masks = np.random.default_rng(0).random((100, X.shape[1])).argsort(axis=1) < 10
        few = masks[: 2 if len(X) > 1000 else 10]
        for name in CRITERIA:
            yield Job(f"100 subsets by {name}", lambda n=name: evofs.SubsetProblem(X, y, [n]).evaluate(masks))
        for model in MODELS:
            yield Job(
                f"{len(few)} subsets by {type(model).__name__}",
                lambda m=model: evofs.SubsetProblem(X, y, ["wrapper"], estimator=m).evaluate(few),
                "cross_val_score",
                lambda m=model: [cross_val_score(m, X[:, mask], y, scoring="f1_macro") for mask in few],
            )
        yield Job(
            "mic",
            lambda: evofs.mic(X, y.astype(str)),
            "mutual_info_classif",
            lambda: mutual_info_classif(X, y),
        )

    def selectors(self) -> Iterator[Job]:
        X, y, lda = self.X, self.y, MODELS[0]
        rfecv = partial(RFECV(LogisticRegression(), step=max(X.shape[1] // 100, 1)).fit, X, y)
        once = evofs.EvolutionarySelector(validation=None, random_state=0)
        # No job before this one uses ``selector``, so it is fitted here, and the later ones need not wait.
        yield Job("EvolutionarySelector", lambda: self.selector, "RFECV, 1% a step, no held-out score", rfecv)
        yield Job("the same, validation=None", lambda: once.fit(X, y), "RFECV, 1% a step", rfecv)
        number = X[:, :5].sum(axis=1) + np.random.default_rng(0).normal(size=len(X))
        by_ridge = partial(RFECV(Ridge(), step=max(X.shape[1] // 100, 1)).fit, X, number)
        for validation in (5, None):
            ours = evofs.EvolutionarySelector(validation=validation, random_state=0)
            name = f"EvolutionarySelector in regression, {validation=}"
            yield Job(name, partial(ours.fit, X, number), "RFECV(Ridge()), no held-out score", by_ridge)
        forward = SequentialFeatureSelector(lda, n_features_to_select=2, scoring="f1_macro")
        yield Job(
            "SFFS to 2 of 100",
            lambda: evofs.SFFSSelector(lda, max_features=2).fit(X[:, :100], y),
            "SequentialFeatureSelector",
            lambda: forward.fit(X[:, :100], y),
        )
        pearson, best = evofs.PearsonSelector(0, max_features=10), SelectKBest()
        yield Job(
            "PearsonSelector",
            lambda: evofs.PearsonSelector().fit(X, y),
            "SelectKBest",
            lambda: best.fit(X, y),
        )
        yield Job("MICPCFSSelector", lambda: evofs.MICPCFSSelector().fit(X, y))
        for kind, table in ("an array", X), ("a DataFrame", self.frame):
            yield Job(
                f"transform {kind}, 20 times",
                lambda t=table: [pearson.transform(t) for _ in range(20)],
                "SelectKBest",
                lambda t=table: [best.transform(t) for _ in range(20)],
                lambda t=table: (pearson.fit(t, y), best.fit(t, y)),
            )

    def models(self) -> Iterator[Job]:
        X, rows, labels = self.X, self.X[:500, :100], self.y[:500]
        members = [(name, evofs.paper_classifiers(0)[name]) for name in ("mlp", "svm", "logit")]
        # Stacking is the peer that also judges its members on five folds.
        peers = {"vote": VotingClassifier, "local": StackingClassifier, "hybrid": StackingClassifier}
        for scheme, peer in peers.items():
            yield Job(
                f"CollectiveClassifier, {scheme}, up to 500 × 100",
                lambda s=scheme: evofs.CollectiveClassifier(None, s, 0).fit(rows, labels).predict(X[:, :100]),
                peer.__name__,
                lambda p=peer: p(members).fit(rows, labels).predict(X[:, :100]),
            )
        inputs, number = X[:, :10], np.sin(X[:, 0]) + X[:, 1]
        yield Job(
            "ANFIS, 10 inputs",
            lambda: evofs.ANFISRegressor().fit(inputs, number),
            "MLPRegressor",
            lambda: MLPRegressor().fit(inputs, number),
        )
        # All 12,000 rows would take longer than any other job, in MIC's shuffles.
        some = X[:1000]
        primitives = np.tanh(some[:, :3]) + 0.5 * some[:, 3:6]
        dimensions = primitives[:, :2] - primitives[:, 2:]
        yield Job(
            "ThreeLayerRegressor, up to 1,000 rows",
            lambda: evofs.ThreeLayerRegressor().fit(some, dimensions, primitives).predict(X),
        )

    def comparisons(self) -> Iterator[Job]:
        logit = LogisticRegression(max_iter=1000)
        # As many steps as ours takes, which drops 15% of what is left.
        step = round(self.X.shape[1] / (np.log(self.X.shape[1] / 5) / -np.log(0.85)))
        steps = "passthrough", SelectKBest(k=5), RFE(logit, n_features_to_select=5, step=step)
        pipelines = [make_pipeline(StandardScaler(), selector, logit) for selector in steps]
        yield Job(
            "compare, F-test and RFE with logit",
            self.compare,
            "cross_val_score",
            lambda: [cross_val_score(pipeline, self.X, self.y, scoring="f1_macro") for pipeline in pipelines],
        )
        if self.shape == "small":  # The 30 forests alone would take minutes on the tall table.
            yield Job("compare, the defaults", lambda: evofs.compare(self.X, self.y, random_state=0))

    def plots(self) -> Iterator[Job]:
        points = self.X[:, :2]
        inputs: dict[str, Call] = dict.fromkeys(plots.__all__, lambda: [self.selector]) | {
            "plot_fronts": lambda: [{"one": self.selector, "other": self.selector}],
            "plot_comparison": lambda: [self.comparison],
            "plot_valence_arousal": lambda: [points, points + 0.2 * self.X[:, 2:4]],
        }

        def to_png(draw: Callable[..., Any], given: Call) -> None:
            figure = Figure((7, 4.2), layout="constrained")
            draw(*given(), figure.subplots())
            figure.savefig(self.folder / "plot.png")

        limit = "limit: one line to PNG", partial(to_png, lambda ax: ax.plot([0, 1]), list)
        for name, given in inputs.items():
            yield Job(name, partial(to_png, getattr(plots, name), given), *limit, prepare=given)

    def files(self) -> Iterator[Job]:
        table, run = lambda: self.table, lambda: self.run
        yield Job(
            "read_table", lambda: evofs.read_table(table()), "pandas", lambda: pd.read_csv(table()), table
        )
        yield Job("HTML report", lambda: write_report(run()), prepare=run)
        yield Job("HTML for Jupyter", lambda: self.selector.front_._repr_html_(), prepare=run)

        def python(*arguments: str) -> None:
            subprocess.run([sys.executable, *arguments], cwd=self.folder, check=True, capture_output=True)

        def command(line: str, peer_name: str, script: str, prepare: Call) -> Job:
            ours, peer = partial(python, "-m", "evofs", *line.split()), partial(python, "-c", script)
            return Job(f"evofs {line.split()[0]}", ours, peer_name, peer, prepare, warms_up=False)

        read = "import pandas; X = pandas.read_csv('table.csv'); y = X.pop('target')"
        learn = f"{read}; import sklearn.feature_selection as s"
        yield command("select table.csv --jobs 1 --out selected", "limit: imports and reading", learn, table)
        yield command("report run", "limit: importing pandas", "import pandas", run)
        yield command(
            "apply run table.csv --out kept.csv", "pandas", f"{read}; X.iloc[:, :5].to_csv('5.csv')", run
        )
        information = f"{learn}; s.mutual_info_classif(X, y)"
        yield command("mic table.csv --target target --jobs 1", "mutual_info_classif", information, table)
