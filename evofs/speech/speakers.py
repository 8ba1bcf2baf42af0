"""Per-speaker normalisation."""

from typing import Any

import numpy as np
import pandas as pd

from evofs.arrays import Table
from evofs.data.columns import check_table, column_names, dense, standardize
from evofs.data.patterns import find_columns
from evofs.errors import InputError, unknown


def normalize_speakers(table: Table, speakers: Any = "speaker", *, exclude: Any = ()) -> Table:
    """A copy of ``table`` whose numeric columns are z-scores within each speaker.

    A missing cell stays missing, and a feature that is constant for a speaker becomes 0. No label is
    used and no speaker affects another, so this may come before folds that keep speakers apart.

    Parameters
    ----------
    table : DataFrame or array of shape (n_rows, n_columns)
    speakers : str or array of shape (n_rows,)
        The name of the speaker column, or each row's speaker.
    exclude : names, positions or patterns with ``*``
        Numeric columns to leave as they are, such as ratings. Categorical columns are always left.
    """
    table = check_table(table)
    frame = table.copy() if isinstance(table, pd.DataFrame) else pd.DataFrame(dense(table))
    features = np.array([kind.kind in "iuf" for kind in frame.dtypes])
    features[find_columns(exclude, column_names(frame))] = False
    if isinstance(speakers, str):
        if speakers not in frame.columns:
            raise unknown("speaker column", speakers, frame.columns)
        speakers = frame[speakers]
    if isinstance(speakers, pd.Series):
        features &= frame.columns != speakers.name

    values = frame.loc[:, features].to_numpy(float, na_value=np.nan, copy=True)
    if np.isinf(values).any():
        name = frame.columns[features][np.isinf(values).any(axis=0)][0]
        raise InputError(f"Column {name!r} contains infinity. Replace it or leave the cell empty.")
    for rows in _rows_by_speaker(speakers, len(frame)):
        values[rows] = _z_scores(values[rows])
    scores = pd.DataFrame(values, frame.index, frame.columns[features])
    frame = pd.concat([frame.loc[:, ~features], scores], axis=1)[frame.columns]
    return frame if isinstance(table, pd.DataFrame) else frame.to_numpy()


def _z_scores(values: np.ndarray) -> np.ndarray:
    missing = np.isnan(values)
    # standardize divides by all rows, as though missing cells held the mean.
    return np.where(missing, np.nan, standardize(values) * np.sqrt((~missing).mean(axis=0)))


def _rows_by_speaker(speakers: Any, n_rows: int) -> list[np.ndarray]:
    given = pd.Series(np.ravel(speakers))
    if len(given) != n_rows:
        raise InputError(f"The table has {n_rows} rows but there are {len(given)} speaker labels.")
    if given.isna().any():
        raise InputError(f"The speaker is missing in {given.isna().sum()} rows. Give every row a speaker.")
    groups = given.groupby(given, sort=False).indices
    for speaker, rows in groups.items():
        if len(rows) == 1:
            raise InputError(
                f"Speaker {str(speaker)!r} has one row, which would become all zeros. Leave it out."
            )
    return list(groups.values())
