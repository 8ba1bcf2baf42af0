"""From a folder of recordings to a table of acoustic features."""

import warnings
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from evofs.arrays import Floats
from evofs.errors import EvofsWarning, InputError
from evofs.runtime.progress import progress
from evofs.runtime.threads import check_jobs, thread_count
from evofs.speech.metadata import label_files
from evofs.speech.recordings import LOWEST_RATE, Unusable, find_recordings, native_rate, read_signal
from evofs.speech.smile import open_smile
from evofs.speech.speakers import normalize_speakers

_USUAL_RATE, _HIGHEST_RATE = 16_000, 192_000


def extract_features(
    folder: str | Path,
    feature_set: str = "IS09",
    *,
    config: str | Path | None = None,
    metadata: str | Path | pd.DataFrame | None = None,
    file_column: str | None = None,
    folders: str | None = None,
    pattern: str | None = None,
    normalize: str | bool = False,
    sample_rate: int | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """A row for each recording in ``folder`` and below: ``file``, its labels, and openSMILE's features.

    A file that gives no features is named in an ``EvofsWarning`` and skipped. The table's
    ``attrs["skipped"]`` maps those files to the reasons, and ``attrs["sample_rate"]`` is the rate used.
    This needs the ``audio`` extra, whose licence is for non-commercial use.

    Parameters
    ----------
    feature_set : str
        A set of the opensmile package, such as ``"IS09"``, ``"eGeMAPSv02"`` or ``"ComParE_2016"``.
    config : path, optional
        An openSMILE configuration file, such as emo_large.conf, in place of ``feature_set``.
    metadata : path or DataFrame, optional
        A row of labels for each recording. ``file_column`` names the recordings; by default it is the
        column that names the most.
    folders : str, optional
        What the levels of folders stand for, from the top: ``"emotion"`` or ``"speaker/emotion"``.
    pattern : str, optional
        Labels in file names: a template such as ``"{speaker}_*_{emotion}"``, a regular expression with
        named groups, or ``"emodb"``, which is recognised when no source of labels is given.
    normalize : bool or str
        Make each feature a z-score within each speaker. A string names the label, if it is not ``speaker``.
    sample_rate : int, optional
        Every recording is mixed down and resampled to this. The default is 16,000 Hz or, if a recording
        has less, that recording's rate, so that all rows describe the same band.
    n_jobs : int, optional
        Threads; -1 is one for each core.
    verbose : bool
        Show progress on standard error.
    """
    check_jobs(n_jobs)
    if sample_rate is not None and sample_rate not in range(LOWEST_RATE, _HIGHEST_RATE + 1):
        raise InputError(f"The sample rate must be {LOWEST_RATE} to {_HIGHEST_RATE} Hz, not {sample_rate!r}.")
    speaker = "speaker" if normalize is True else normalize or None
    corpus = _Corpus(Path(folder))
    with open_smile(feature_set, config) as smile:
        corpus.read_headers()
        labels = label_files(list(corpus.rates), metadata, file_column, folders, pattern)
        if shared := set(labels.columns) & set(smile.feature_names):
            raise InputError(f"The label {min(shared)!r} has the name of a feature. Rename it.")
        labels = corpus.normalizable(labels, speaker)
        rate = corpus.common_rate() if sample_rate is None else int(sample_rate)
        features = corpus.extract(smile, rate, thread_count(n_jobs), verbose)

    labels = corpus.normalizable(labels[labels["file"].isin(features.index)], speaker).reset_index(drop=True)
    features = features.loc[labels["file"]].reset_index(drop=True)
    if speaker is not None:
        features = normalize_speakers(features, labels[speaker].to_numpy()).astype(np.float32)
    if len(unlabelled := labels["file"][labels.isna().any(axis=1)]):
        _warn(f"{len(unlabelled)} recording(s) lack a label, such as {unlabelled.iloc[0]!r}.")
    table = pd.concat([labels, features], axis=1)
    table.attrs = {"skipped": corpus.skipped, "sample_rate": rate}
    return table


class _Corpus:
    """The recordings of a folder: the sample rate of each that is still usable, and why the rest are not."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rates: dict[str, int] = {}
        self.skipped: dict[str, str] = {}

    def read_headers(self) -> None:
        reasons = {}
        for file in find_recordings(self.folder):
            try:
                self.rates[file] = native_rate(self.folder / file)
            except Unusable as error:
                reasons[file] = str(error)
        self._skip(reasons)

    def common_rate(self) -> int:
        poorest = min(self.rates, key=self.rates.__getitem__)
        rate = min(self.rates[poorest], _USUAL_RATE)
        if rate < min(max(self.rates.values()), _USUAL_RATE):
            _warn(
                f"All recordings are analysed at {rate} Hz, the rate of {poorest!r}, so that their features "
                "are comparable. Leave such files out, or set the sample rate, to keep the higher band."
            )
        return rate

    def normalizable(self, labels: pd.DataFrame, speaker: str | None) -> pd.DataFrame:
        """The rows of ``labels`` whose speaker has two recordings or more. The others are skipped."""
        if speaker is None:
            return labels
        if speaker not in labels.columns:
            raise InputError(
                f"Normalising needs the label {speaker!r}, from metadata, folder names or a pattern. "
                f"The columns so far are {', '.join(map(repr, labels.columns))}."
            )
        known, repeated = labels[speaker].notna(), labels[speaker].duplicated(keep=False)
        self._skip(
            dict.fromkeys(labels["file"][~repeated], "one recording of a speaker cannot be normalised")
            | dict.fromkeys(labels["file"][~known], "it has no speaker to be normalised by")
        )
        return labels[known & repeated]

    def extract(self, smile: Any, rate: int, n_threads: int, verbose: bool) -> pd.DataFrame:
        """The features, indexed by file. openSMILE releases the GIL, so threads run side by side."""
        files, rows, reasons = list(self.rates), {}, {}
        pool = joblib.Parallel(n_threads, backend="threading", return_as="generator")
        with progress(f"Extracting {len(files):,} recordings", verbose) as report, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Segment too short")
            results = pool(joblib.delayed(_features)(smile, self.folder / file, rate) for file in files)
            for done, (file, result) in enumerate(zip(files, results, strict=True), start=1):
                if isinstance(result, str):
                    reasons[file] = result
                else:
                    rows[file] = result
                report(done / len(files))
        self._skip(reasons)
        return pd.DataFrame(np.array(list(rows.values())), list(rows), smile.feature_names)

    def _skip(self, reasons: dict[str, str]) -> None:
        for file, reason in reasons.items():
            _warn(f"Skipped {file!r}: {reason}.")
            self.rates.pop(file, None)
            # A name that is not valid text could not be stored with the table.
            self.skipped[file.encode(errors="backslashreplace").decode()] = reason
        if not self.rates:
            file, reason = next(iter(self.skipped.items()))
            raise InputError(f"No recording in {self.folder} can be used. The first is {file!r}: {reason}.")


def _features(smile: Any, path: Path, rate: int) -> Floats | str:
    """One recording's features, or the reason why it has none."""
    try:
        frames = smile(read_signal(path, rate), rate)[0]
    except Unusable as error:
        return str(error)
    if frames.shape[1] > 1:
        raise InputError(
            f"The configuration gives {frames.shape[1]} rows for {path}, where one is needed. "
            "Set frameMode = full in its cFunctionals sections."
        )
    if np.isnan(frames).all():
        return "it is too short for this feature set"
    return np.where(np.isfinite(frames[:, 0]), frames[:, 0], np.float32("nan"))


def _warn(message: str) -> None:
    warnings.warn(message, EvofsWarning, stacklevel=2)
