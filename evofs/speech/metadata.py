"""Labels and speakers of recordings, from a metadata table, folder names or file names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from unicodedata import normalize

import pandas as pd

from evofs.errors import InputError, unknown
from evofs.io.loading import read_table

_EMODB = re.compile(r"^(?P<speaker>\d\d)[ab]\d\d(?P<emotion>[WLEAFTN])[a-z]$")
_EMODB_EMOTIONS = {
    "W": "anger",
    "L": "boredom",
    "E": "disgust",
    "A": "fear",
    "F": "joy",
    "T": "sadness",
    "N": "neutral",
}


def label_files(
    files: Sequence[str],
    metadata: str | Path | pd.DataFrame | None = None,
    file_column: str | None = None,
    folders: str | None = None,
    pattern: str | None = None,
) -> pd.DataFrame:
    """A ``file`` column and the labels of each source, a row for each of the relative paths ``files``.

    Cells are empty where a source does not cover a file. With no source, Emo-DB's naming is recognised.
    """
    paths = [PurePosixPath(file) for file in files]
    if metadata is None and folders is None and pattern is None:
        pattern = "emodb" if 2 * sum(bool(_EMODB.match(path.stem)) for path in paths) > len(paths) else None
    parts = [pd.DataFrame({"file": files})]
    if pattern is not None:
        parts.append(_from_names(paths, pattern))
    if folders is not None:
        parts.append(_from_folders(paths, folders))
    if metadata is not None:
        table = metadata if isinstance(metadata, pd.DataFrame) else read_table(metadata)
        parts.append(_from_metadata(paths, table, file_column))
    labels = pd.concat(parts, axis=1)
    if labels.columns.has_duplicates:
        name = labels.columns[labels.columns.duplicated()][0]
        raise InputError(f"The column {name!r} would be in the table twice. Rename one of the labels.")
    return labels


def _from_names(paths: list[PurePosixPath], pattern: str) -> pd.DataFrame:
    emodb = pattern.casefold().replace("-", "") == "emodb"
    expression = _EMODB if emodb else _compile(pattern)
    matches = [expression.search(path.stem) or expression.search(path.name) for path in paths]
    if not any(matches):
        raise InputError(f"The pattern {pattern!r} fits no file name. The first is {paths[0].name!r}.")
    labels = pd.DataFrame([match.groupdict() if match else {} for match in matches])
    return labels.assign(emotion=labels["emotion"].map(_EMODB_EMOTIONS)) if emodb else labels


def _compile(pattern: str) -> re.Pattern[str]:
    """A regular expression with named groups, or a template such as ``{speaker}_*_{emotion}``."""
    source = pattern
    if "(?P<" not in pattern:
        source = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(pattern)).replace(r"\*", ".*?")
        source = f"^{source}$"
    try:
        expression = re.compile(source)
    except re.error as error:
        raise InputError(f"The pattern {pattern!r} cannot be used: {error}.") from error
    if not expression.groupindex:
        raise InputError(
            f"The pattern {pattern!r} names no label. Write 'emodb', a template such as "
            "'{speaker}_*_{emotion}', or a regular expression with groups such as (?P<speaker>...)."
        )
    return expression


def _from_folders(paths: list[PurePosixPath], folders: str) -> pd.DataFrame:
    """``folders`` names the levels from the top, such as ``speaker/emotion``; ``*`` passes one over."""
    names = [name.strip() for name in re.split("[/,]", folders) if name.strip()]
    levels = pd.DataFrame([dict(enumerate(path.parent.parts)) for path in paths])
    if not 0 < len(names) <= levels.shape[1]:
        raise InputError(
            f"{folders!r} names {len(names)} level(s) of folders, but the recordings lie at most "
            f"{levels.shape[1]} deep, as in {str(paths[0])!r}."
        )
    return levels.iloc[:, : len(names)].set_axis(names, axis=1).drop(columns="*", errors="ignore")


def _from_metadata(paths: list[PurePosixPath], table: pd.DataFrame, file_column: str | None) -> pd.DataFrame:
    table = table.reset_index(drop=not any(table.index.names))
    if file_column is not None and file_column not in table.columns:
        raise unknown("metadata column", file_column, table.columns)
    by_name = defaultdict(list)
    for position, path in enumerate(paths):
        for name in {_plain(path.name), _plain(path.stem)}:
            by_name[name].append(position)
    candidates = table.columns if file_column is None else [file_column]
    found = {column: _match(table[column], paths, by_name) for column in candidates}
    # A rating such as 3 can look like the name of 3.wav, so of equally good columns text wins.
    column = max(
        found,
        key=lambda name: (len(found[name]), name == "file", table[name].dtype.kind == "O"),
        default=None,
    )
    if column is None or not found[column]:
        where = "No column of the metadata" if file_column is None else f"No cell of {file_column!r}"
        raise InputError(f"{where} names a recording, such as {str(paths[0])!r}.")

    labels = table.drop(columns=column)
    claimed: dict[int, int] = {}
    for position, rows in found[column].items():
        if len(rows) > 1 and len(labels.iloc[rows].drop_duplicates()) > 1:
            raise InputError(
                f"The metadata has {len(rows)} different rows for {str(paths[position])!r}. Keep one."
            )
        other = paths[claimed.setdefault(rows[0], position)]
        if other.with_suffix("") != paths[position].with_suffix(""):
            raise InputError(
                f"The metadata's {str(table[column][rows[0]])!r} could be {str(other)!r} or "
                f"{str(paths[position])!r}. Give paths that include the folder."
            )
    chosen = {position: rows[0] for position, rows in found[column].items()}
    return labels.reindex([chosen.get(position, -1) for position in range(len(paths))]).reset_index(drop=True)


def _match(
    cells: pd.Series, paths: list[PurePosixPath], by_name: dict[str, list[int]]
) -> dict[int, list[int]]:
    """For each file that ``cells`` name, the rows that do. A cell may hold more of the path, or less."""
    found = defaultdict(list)
    for row, cell in cells.dropna().items():
        *folders, name = str(cell).strip().replace("\\", "/").split("/")
        folders = [_plain(folder) for folder in reversed(folders) if folder != "."]
        fits = {}
        for position in by_name.get(_plain(name), ()):
            own = [_plain(folder) for folder in reversed(paths[position].parent.parts)]
            depth = min(len(own), len(folders))
            if own[:depth] == folders[:depth]:
                # A cell with a file's whole path means that file, not a namesake further down.
                fits[position] = depth, depth == len(own)
        closest = max(fits.values(), default=None)
        for position in fits:
            if fits[position] == closest:
                found[position].append(row)
    return found


def _plain(name: str) -> str:
    """A name as it survives a spreadsheet, which reads 007 as 7 or 7.0, and a Mac's split accents."""
    number = re.fullmatch(r"0*(\d+)(\.0)?", name)
    return number[1] if number else normalize("NFC", name)
