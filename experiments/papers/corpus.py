"""A user's own table of features and labels, named by command-line options."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
import pandas as pd

from evofs import InputError, read_table

#: By whether valence, then arousal, is at or above neutral. The names are Brester's.
QUADRANTS = np.array([["sad-bored", "angry-anxious"], ["relaxed-serene", "happy-exciting"]])


def table_options(function: Callable[..., None]) -> Callable[..., None]:
    for decorate in (
        click.option("--ignore", multiple=True, help="A numeric column that is no feature; may be repeated."),
        click.option("--group", help="The column of speakers. By default 'speaker', if there is one."),
        click.option("--table", type=click.Path(path_type=Path), help="Your own table, as a path from DATA."),
    ):
        function = decorate(function)
    return function


@contextmanager
def plain_errors() -> Iterator[None]:
    """A mistake in the user's table or options ends in a sentence, with no traceback."""
    try:
        yield
    except InputError as error:
        raise click.UsageError(str(error)) from error


def read_corpus(
    path: Path, labels: Sequence[str], group: str | None, ignore: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray | None]:
    """The numeric features, the columns ``labels`` and the groups, of the rows that have every label."""
    frame = read_table(path, ignore=ignore)
    group = group or ("speaker" if "speaker" in frame else None)
    named = list(dict.fromkeys([*labels, *([group] if group else [])]))
    if missing := [name for name in named if name not in frame]:
        raise InputError(f"{path.name} has no column {missing[0]!r}. See --help for how to name its columns.")
    labelled = frame.dropna(subset=named).reset_index(drop=True)
    others = labelled.drop(columns=named)
    X = others.select_dtypes("number")
    text = others.columns.difference(X.columns).tolist()
    click.echo(
        f"{path.name}: {X.shape[1]} features; {len(X)} of {len(frame)} rows are labelled; "
        f"groups: {group!r}; left out as text: {text}",
        err=True,
    )
    return X, labelled[list(labels)], labelled[group].to_numpy() if group else None


def quadrant_labels(ratings: pd.DataFrame, neutral: float) -> np.ndarray:
    """The quadrant of each row of valence and arousal. A neutral rating counts as positive."""
    if ratings.shape != ratings.select_dtypes("number").shape:
        raise InputError("--quadrants must name two columns of numbers.")
    high = ratings >= neutral
    if (one_sided := high.columns[high.nunique() < 2]).size:
        raise InputError(
            f"Every rating of {one_sided[0]!r} is on one side of {neutral:g}. Give the middle of the scale "
            "as --neutral."
        )
    return QUADRANTS[tuple(high.to_numpy(int).T)]
