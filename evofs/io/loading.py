"""Read a table from a file."""

import lzma
import re
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import pandas as pd

from evofs.data.patterns import find_names
from evofs.errors import EvofsWarning, InputError
from evofs.io.identifiers import trusted_identifiers
from evofs.io.labels import join_labels
from evofs.io.reading import Layout, Reading
from evofs.io.streams import COMPRESSIONS, open_bytes
from evofs.io.text_file import first_lines

#: How a binary file begins, and the module of ``evofs.io.formats`` that reads it.
_SIGNATURES = {b"PAR1": "parquet", b"MATLAB ": "matlab", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
_LIBSVM_ROW = re.compile(r"[-+.,\deE]+(?:[ \t]+qid:\d+)?(?:[ \t]+\d+:[-+.\w]+)++\s*(?:#.*)?")
#: The lines that show the format of a text file.
_SAMPLED_LINES = 20
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def read_table(
    path: str | Path,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | int | None = None,
    transpose: bool = False,
    labels: str | Path | None = None,
    text: Sequence[str] = (),
    numbers: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> pd.DataFrame:
    """Read CSV, TSV, Parquet, a spreadsheet, ARFF, MATLAB or LIBSVM, whichever the content is.

    Where a file could be read in two ways, an ``InputError`` names the cell and the option that settles
    it: ``--decimal`` in a message is ``decimal=`` here. What was skipped or assumed is an ``EvofsWarning``.

    Parameters
    ----------
    path : str or Path
        The file. Text may be compressed.
    encoding : str, default=None
        The encoding of a text file. None means UTF-8.
    delimiter : str, default=None
        One character, ``"tab"`` or ``"space"``. None detects it.
    decimal : {".", ","}, default=None
        The decimal mark. None detects it.
    header : int, default=None
        The line that holds the names, counted from 1 as an editor does, or 0 if there is none.
        None detects it.
    sheet : str or int, default=None
        A workbook's sheet, by name or counted from 1, or a MATLAB file's matrix. None takes the only one
        that holds a table.
    transpose : bool, default=False
        Whether the file has a column for each sample. Their names become the column ``sample``.
    labels : str or Path, default=None
        A second table, whose columns are joined by the id that both have.
    text, numbers, ignore : sequence of str, default=()
        Columns, or patterns with ``*``, to read as categorical, to read as numeric, and to leave out.

    Returns
    -------
    DataFrame (n_rows, n_columns)
        Every column of the file. A large sparse file gives sparse columns.
    """
    layout = Layout(encoding, delimiter, decimal, header, sheet, transpose, labels, text, numbers)
    reading = load_table(path, layout)
    return checked_frame(reading, ignore)


def checked_frame(reading: Reading, ignore: Sequence[str] = ()) -> pd.DataFrame:
    """The columns that are not ignored, if they can be trusted. Notes become warnings."""
    frame = reading.frame
    if ignored := find_names(ignore, frame.columns):
        frame = frame.drop(columns=ignored)
    if reading.problems:
        reading.check(set(frame.columns) - {*trusted_identifiers(reading), reading.weight})
    for note in [*reading.notes, *reading.remarks_on(frame.columns)]:
        warnings.warn(note, EvofsWarning, stacklevel=3)
    return frame


def load_table(path: str | Path, layout: Layout) -> Reading:
    """Read a file, and keep each column's problems for when it is known which columns are used."""
    reading = _load(Path(path).expanduser(), layout)
    if layout.labels is not None:
        same = Layout(
            encoding=layout.encoding, decimal=layout.decimal, text=layout.text, numbers=layout.numbers
        )
        reading = join_labels(reading, _load(Path(layout.labels).expanduser(), same))
    for named in (layout.text, layout.numbers):
        find_names(named, reading.frame.columns)
    return reading


def _load(path: Path, layout: Layout) -> Reading:
    try:
        if path.exists() and not path.is_file():
            raise InputError("It is a folder or a pipe. Name a file.")
        return import_module(f"evofs.io.formats.{_format(path, layout)}").read(path, layout)
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {layout.encoding or 'UTF-8'} text. Name its encoding, as in --encoding cp1252 "
            "(Excel on Windows) or --encoding utf-16, or save it as CSV in UTF-8."
        ) from error
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({str(error).strip()})"
        raise InputError(f"Cannot read {path}: {cause}.") from error


def _format(path: Path, layout: Layout) -> str:
    """By content, since openSMILE writes ARFF to ``.csv`` and LIBSVM's files have no suffix."""
    with open_bytes(path) as file:
        start = file.read(16)
    for signature, name in _SIGNATURES.items():
        # A header can begin with PAR1 too, but it has no control characters.
        if start.startswith(signature) and (name != "parquet" or start[4:5] in b"\x15\x19"):
            if path.suffix.lower() in COMPRESSIONS:
                raise InputError("Only text is read compressed. Unpack it first.")
            return name
    lines = list(map(str.strip, first_lines(path, layout.encoding, "%#", _SAMPLED_LINES).values()))
    if lines and lines[0].lower().startswith(("@relation", "@attribute")):
        return "arff"
    if lines and lines[0].startswith(("{", "[{", "<?xml", "<!DOCTYPE", "<html")) and layout.delimiter is None:
        raise InputError("It looks like JSON, XML or a web page. Save the table as CSV or Parquet.")
    row = next((line for line in lines if len(line.split(None, 1)) > 1), "")
    return "libsvm" if _LIBSVM_ROW.fullmatch(row) and layout.delimiter is None else "delimited"
