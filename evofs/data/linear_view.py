"""The table as linear and kernel models should see it: one well-behaved number for each column."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from evofs import constants
from evofs.arrays import Bools, Floats, Ints
from evofs.data.columns import Scaler, dense, standardize
from evofs.data.dataset import Dataset
from evofs.data.limits import check_dense_size
from evofs.data.target_codes import TargetCoder, target_scores

#: A column's shape is judged on at most this many rows.
_SHAPE_ROWS = 2000
#: A wide table is transformed this many columns at a time, so that the work stays in the processor's cache.
_BLOCK_COLUMNS = 128
#: Outliers are looked for, to tell the user, in this many of the selected columns.
_NOTED_COLUMNS = 100


def linear_view(data: Dataset, train: Ints | None = None) -> Dataset:
    """``data`` with dense, finite columns, by transforms that are learnt from the rows ``train`` alone.

    Categories become target codes, outliers count as missing, heavy tails are compressed, and missing
    values are put where their rows' target suggests. Other columns are unchanged.
    """
    check_dense_size(data.compact.shape)
    train = np.arange(data.n_rows) if train is None else train
    given = table = dense(data.compact)
    sample, targets = train[:: -(-len(train) // _SHAPE_ROWS)], None
    for start in range(0, data.n_columns, _BLOCK_COLUMNS):
        block = slice(start, start + _BLOCK_COLUMNS)
        values = given[:, block]
        low, high = outlier_fences(some := values[sample])
        outlying = ~((values.min(axis=0) >= low) & (values.max(axis=0) <= high))  # Also where any is missing.
        irregular = np.flatnonzero((outlying | _has_heavy_tails(some)) & ~data.categorical[block])
        if not len(irregular):
            continue
        if targets is None:
            table, targets = np.array(given, order="K"), target_scores(data.take(train, irregular[:0]))
        values = values[:, irregular]
        values[(values < low[irregular]) | (values > high[irregular])] = np.nan
        _compress_tails(values, sample, train, None if data.n_classes else targets)
        table[:, start + irregular] = _fill_missing(values, train, targets)
    if data.categorical.any():
        table = np.array(given, order="K") if table is given else table
        code = TargetCoder(data, train)
        for column in np.flatnonzero(data.categorical):
            table[:, column] = code(table[:, column])
    return replace(data, compact=table, levels={})


def outlier_notes(data: Dataset) -> list[str]:
    """A note for each of the first few numeric columns with values that ``linear_view`` takes as missing."""
    data = data.take(columns=np.flatnonzero(data.numeric)[:_NOTED_COLUMNS])
    if data.is_sparse or not data.n_columns:
        return []
    low, high = outlier_fences(data.compact[:: -(-data.n_rows // _SHAPE_ROWS)])
    far, notes = (data.compact < low) | (data.compact > high), []
    for column in np.flatnonzero(far.any(axis=0))[:3]:
        rows = np.flatnonzero(far[:, column])
        notes.append(
            f"Column {data.names[column]!r} has {len(rows)} value(s) far from all others, the first being "
            f"{data.compact[rows[0], column]:g} in data row {data.rows[rows[0]] + 1}. They did not "
            "distort the selection, but may distort a model. Check for typos or a missing-value code."
        )
    return notes


def outlier_fences(values: Floats) -> tuple[Floats, Floats]:
    """For each column, the limits beyond which a value is a typing error or a code such as -999.

    A heavy tail thins out step by step, and so stays within them.
    """
    ordered = np.array(values.T, order="C")
    ordered.sort(axis=1)
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)
    lines, last = np.arange(len(ordered)), np.maximum(counts - 1, 0)
    low, high = ordered[:, 0].copy(), ordered[lines, last]
    widest = np.fmax.reduce(np.diff(ordered, axis=1), axis=1, initial=0)
    quartiles = ordered[lines, last * 3 // 4] - ordered[lines, last // 4]
    varied = np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1) >= 2
    for line in np.flatnonzero(
        varied & (widest > np.minimum(constants.OUTLIER_GAP * quartiles, 0.4 * (high - low)))
    ):
        low[line], high[line] = _bulk(ordered[line, : counts[line]])
    # A flag or a constant says nothing about how far a true value can lie.
    reach = np.where(varied, constants.OUTLIER_GAP * (high - low), np.inf)
    return np.nan_to_num(low) - reach, np.nan_to_num(high) + reach


def _bulk(ordered: Floats) -> tuple[float, float]:
    """The range that the middle half of the distinct values grows to, before it meets too wide a gap."""
    distinct = np.unique(ordered)
    first = min(len(distinct) // 4, len(distinct) - 2)
    last = max(first + 1, (3 * len(distinct) - 1) // 4)
    while True:
        reach = constants.OUTLIER_GAP * (distinct[last] - distinct[first])
        wider = (
            distinct.searchsorted(distinct[first] - reach),
            distinct.searchsorted(distinct[last] + reach, side="right") - 1,
        )
        if wider == (first, last):
            break
        first, last = map(int, wider)
    # Many different values far away are a second cluster, and no errors.
    is_cluster = len(distinct) - (last - first + 1) > max(2, len(ordered) // 20)
    return (distinct[0], distinct[-1]) if is_cluster else (distinct[first], distinct[last])


def _has_heavy_tails(values: Floats) -> Bools:
    squares = standardize(values) ** 2
    # Missing values count as 0, which inflates the moment by the inverse of the share that is present.
    return np.einsum("ij,ij->j", squares, squares) * np.mean(
        ~np.isnan(values), axis=0
    ) > constants.HEAVY_TAILS * len(values)


def _compress_tails(values: Floats, sample: Ints, train: Ints, targets: Floats | None) -> None:
    """Pull in the tails of heavy-tailed columns, in place.

    For classes, the scale becomes logarithmic far from the median. Numeric ``targets`` may follow the tail or
    need its very shape gone, so there a column becomes its normal scores where they correlate better.
    """
    if not len(heavy := np.flatnonzero(_has_heavy_tails(values[sample]))):
        return
    tails = values[:, heavy]
    if targets is None:
        z = np.where(np.isnan(tails), np.nan, Scaler.fit(tails[sample])(tails))
        values[:, heavy] = np.arcsinh(2 * (z - np.median(np.nan_to_num(z[sample]), axis=0)))
        return
    scores = _normal_scores(tails, sample)
    before, after = (np.sum((targets.T @ standardize(v[train])) ** 2, axis=0) for v in (tails, scores))
    values[:, heavy] = np.where(after > before, scores, tails)


def _normal_scores(values: Floats, sample: Ints) -> Floats:
    """The quantiles of a normal distribution at the values' mid-ranks among the rows ``sample``."""
    lines = np.ascontiguousarray(values.T)
    ordered = np.sort(lines.take(sample, axis=1), axis=1)
    twice = np.array(
        [a.searchsorted(b) + a.searchsorted(b, "right") for a, b in zip(ordered, lines, strict=True)]
    )
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)[:, None]
    return np.where(
        np.isnan(lines), np.nan, ndtri((twice / (2 * counts)).clip(0.5 / counts, 1 - 0.5 / counts))
    ).T


def _fill_missing(values: Floats, train: Ints, targets: Floats) -> Floats:
    """Z-scores, with missing values where the regression on the others predicts their rows' mean target."""
    missing, z = np.isnan(values), Scaler.fit(values[train])(values)
    if not len(holed := np.flatnonzero(missing.any(axis=0))):
        return z
    absent, known = missing[np.ix_(train, holed)], z[np.ix_(train, holed)]
    share = absent.mean(axis=0)
    spread = np.maximum(share * (1 - share), 1e-12)
    slopes, shifts = targets.T @ known / len(train), targets.T @ absent / len(train) / spread
    # A shift of the size that chance gives counts for nothing.
    strength = len(train) * spread * np.sum(shifts**2, axis=0)
    shifts *= np.maximum(1 - 2 * np.sum(targets**2) / len(train) / np.maximum(strength, 1e-12), 0)
    # The best mix of the column and its indicator of being missing, as the angle between the two.
    indicator = shifts * np.sqrt(spread)
    cross, lead = np.sum(slopes * indicator, axis=0), np.sum(slopes**2 - indicator**2, axis=0)
    fill = np.tan(np.arctan2(2 * cross, lead) / 2).clip(
        -constants.MISSING_WEIGHT, constants.MISSING_WEIGHT
    ) / np.sqrt(spread)
    z[:, holed] = np.where(missing[:, holed], fill, z[:, holed])
    return z
