"""What the four experiments share: the wrapped model, the paper's budget, and where results go."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import joblib
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evofs import Comparison, EvolutionarySelector, compare
from experiments.harness import publish

#: The wrapper's model. It runs compiled, which makes 10,100 evaluations a matter of seconds.
LDA = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.4))
FILTER = ("intra_class", "inter_class")
WRAPPER = ("wrapper", "size")


@dataclass(frozen=True)
class Study:
    """One experiment's output folder and effort. A quick run has its own folder, beside the full run's."""

    out: Path
    name: str
    quick: bool

    @property
    def folder(self) -> Path:
        return self.out / (f"{self.name}-quick" if self.quick else self.name)

    @property
    def memory(self) -> joblib.Memory:
        return joblib.Memory(self.folder / "saved", verbose=0)

    @property
    def n_folds(self) -> int:
        return 2 if self.quick else 6

    def columns(self, X: pd.DataFrame) -> pd.DataFrame:
        """Every column or, for a quick run, about two dozen."""
        return X.iloc[:, :: max(X.shape[1] // 23, 1)] if self.quick else X

    def search(self, objectives: tuple[str, ...], algorithm: Any, **settings: Any) -> EvolutionarySelector:
        """One search with Brester's budget. Inner folds choose the best subset of its front."""
        budget = 200 if self.quick else 10_100
        plain = {"estimator": LDA, "validation": None, "pick": "best", "max_evaluations": budget}
        return EvolutionarySelector(objectives=objectives, algorithm=algorithm, **plain | settings)

    def default_search(self) -> EvolutionarySelector:
        if self.quick:
            return EvolutionarySelector(max_evaluations=100, validation=None)
        return EvolutionarySelector()

    def compare(self, X: pd.DataFrame, y: Any, groups: Any = None, **settings: Any) -> Comparison:
        """``evofs.compare``, with a checkpoint of its own for each table and each set of settings."""
        checkpoint = self.folder / "saved" / joblib.hash((X, y, groups, repr(settings)))
        result = compare(X, y, groups, task="classification", checkpoint=checkpoint, verbose=True, **settings)
        if result.stopped_early:  # Part of the folds must not be published as the whole.
            raise KeyboardInterrupt
        return result

    def table(self, name: str, table: pd.DataFrame) -> None:
        publish(table, self.folder, name)

    def figure(self, name: str, figure: Figure) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.folder / f"{name}.png", dpi=100, bbox_inches="tight")
        plt.close(figure)


def against(result: Comparison, method: str) -> pd.DataFrame:
    """A row for each method, in points of F-score, with its paired difference from ``method``."""
    order = sorted(range(len(result.methods)), key=lambda i: result.methods[i] != method)
    fields = {name: getattr(result, name)[order] for name in ("scores", "masks", "seconds")}
    fields |= {name: [getattr(result, name)[i] for i in order] for name in ("methods", "errors")}
    table = replace(result, **fields).by_method().set_index("method").loc[result.methods]
    points = 100 * table[["score", "difference", "difference_low", "difference_high"]]
    return table[["size", "stability"]].join(points).reset_index()


def only_models(result: Comparison, models: list[str]) -> Comparison:
    """The part of a comparison that concerns those of ``models`` that it has."""
    kept = [i for i, name in enumerate(result.models) if name in models]
    errors = [[row[i] for i in kept] for row in result.errors]
    return replace(
        result, models=[result.models[i] for i in kept], scores=result.scores[:, kept], errors=errors
    )
