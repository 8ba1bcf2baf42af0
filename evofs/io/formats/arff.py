"""WEKA's ARFF, dense or sparse, and the looser ARFF that openSMILE writes.

The rows are split here because liac-arff and SciPy read only a part of WEKA's specification: neither takes
comments after values, row weights, or sparse rows among dense ones.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from evofs.data.limits import EXACT_INTEGERS, MAX_COLUMNS, check_shape
from evofs.data.patterns import find_names, tidy
from evofs.errors import InputError
from evofs.io.column_types import interpret, with_columns
from evofs.io.dates import declared_dates
from evofs.io.grid import Grid
from evofs.io.header import unique_names
from evofs.io.matrices import matrix_frame
from evofs.io.plain_numbers import parse_numbers
from evofs.io.reading import Layout, Reading, listing
from evofs.io.text_file import each_line, read_utf8
from evofs.io.typed import read_frame

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
#: Quoted text, a comment, a brace, a bare value, or the nothing between two commas.
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+|(?:^|(?<=,))(?=\s*(?:,|$))")
_NEEDS_TOKENS = re.compile(r"""[\s'"{}%]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_WEIGHT = "instance_weight"

Lines = Iterator[tuple[int, str]]
#: A row's cells, with None for a missing one. Those of a sparse row are keyed by position.
Row = list[str | None] | dict[int, str | None]


@dataclass(frozen=True)
class _Attribute:
    """``details`` are the labels of a nominal attribute, or a date's format."""

    name: str
    kind: str
    details: list[str]

    @property
    def is_numeric(self) -> bool:
        return self.kind.startswith(("numeric", "real", "integer"))

    @property
    def is_nominal(self) -> bool:
        return self.kind == "{"

    @property
    def unstated(self) -> str | None:
        """The value of a cell that a sparse row leaves out: 0, or the first of the declared labels."""
        return self.details[0] if self.is_nominal and self.details else None if self.kind == "date" else "0"


@dataclass
class _Data:
    rows: list[Any] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)


def read(path: Path, layout: Layout) -> Reading:
    stripped = ((number, line.strip()) for number, line in each_line(path, layout.encoding))
    lines = ((number, line) for number, line in stripped if line[:1] not in "%")
    attributes = _header(lines)
    start, first = next(lines, (1, "{"))
    text = read_utf8(path, layout.encoding, start, 0 if first[0] == "{" else len(attributes))
    data = _data(text, len(attributes))
    del text
    names, problems = unique_names(attribute.name for attribute in attributes)
    as_text = set(find_names(layout.text, names, strict=False))
    is_sparse = any(isinstance(row, dict) for row in data.rows)
    check_shape((len(data.rows), len(names)), is_sparse)
    frame, texts = (_sparse if is_sparse else _dense)(data.rows, attributes, names)
    texts |= {name: frame[name].astype(object) for name in as_text - set(texts)}

    def place(row: int) -> str:
        return f"line {data.lines[row]}"

    declared = {}
    for name, attribute in zip(names, attributes, strict=True):
        if name in texts and name not in as_text and (attribute.is_nominal or attribute.kind == "date"):
            cells = texts.pop(name)
            declared[name], fits, expected = (_labels if attribute.is_nominal else _dates)(cells, attribute)
            if len(bad := np.flatnonzero(~fits & pd.notna(cells))):
                problems[name] = (
                    f"In {place(bad[0])}, column {name!r} has {cells[bad[0]][:60]!r}, but the header "
                    f"declares {expected}. Correct it, or add --text {name!r} or --ignore {name!r}."
                )
    reading = Reading.of(with_columns(frame, declared | texts))
    reading.problems = problems
    strings = {name for name, item in zip(names, attributes, strict=True) if item.kind == "string"}
    interpret(reading, texts, layout, ".", place, strings)
    if len(set(data.weights)) > 1:
        reading = _with_weights(reading, data.weights)
    return read_frame(reading.frame, layout) if layout.transpose else reading


def _with_weights(reading: Reading, weights: list[float]) -> Reading:
    """The weights come first, since the last column is the usual target."""
    name = unique_names([*reading.frame.columns, _WEIGHT])[0][-1]
    weighted = Reading.of(pd.concat([pd.Series(weights, name=name), reading.frame], axis=1))
    advice = f"The rows have weights. Use them with --weight {name!r}, or add --ignore {name!r}."
    weighted.problems, weighted.remarks = reading.problems | {name: advice}, reading.remarks
    weighted.weight = name
    return weighted


def _header(lines: Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if match := _ATTRIBUTE.match(line):
            kind, *details = _tokens(match[2]) or [""]
            if kind.lower() == "relational":
                raise InputError(f"Line {number} declares a relational attribute. Flatten it in WEKA first.")
            details = [_unquoted(token) for token in details if token not in ("}", "")]
            attributes.append(_Attribute(_unquoted(match[1]), kind.lower(), details))
            if len(attributes) > MAX_COLUMNS:
                check_shape((0, len(attributes)), so_far=True)
        elif not line.lower().startswith(("@relation", "@inputs", "@output")):
            raise InputError(f"Line {number} should be an @attribute or @data, but is {line[:40]!r}.")
    raise InputError("The ARFF header has no @data line, so the file may be cut short.")


def _tokens(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _data(text: bytes, width: int) -> _Data:
    data = _Data()
    lines = enumerate(map(str.strip, TextIOWrapper(BytesIO(text), "utf-8")), 1)
    next(line for _, line in lines if line.lower().startswith("@data"))
    for number, line in lines:
        if not line or line[0] == "%":
            continue
        try:
            row, weight = _row(line, width)
        except ValueError as error:
            raise InputError(
                f"Line {number} does not fit the header's {width:,} attributes. Check its number of cells, "
                f"that sparse indices are below {width:,} and do not repeat, and that text with spaces, "
                "commas or % is in quotes."
            ) from error
        if row is not None:
            data.rows.append(row)
            data.lines.append(number)
            data.weights.append(weight)
    if not data.rows:
        raise InputError("There is a header but no row of data.")
    return data


def _row(line: str, width: int) -> tuple[Row | None, float]:
    """The cells, or None if there are only commas, and the row's weight. A ValueError if they do not fit."""
    weight = 1.0
    if not _NEEDS_TOKENS.search(line):
        cells = [None if cell in ("?", "") else cell for cell in line.split(",")]
    else:
        tokens = _tokens(line)
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            tokens, weight = tokens[:-3], float(tokens[-2])
        is_sparse = tokens[:1] == ["{"] and tokens[-1] == "}"
        cells = list(map(_cell, tokens[1:-1] if is_sparse else tokens))
        if is_sparse:
            stated = dict(zip(map(int, tokens[1:-1:2]), cells[1::2], strict=True))
            if 2 * len(stated) < len(cells) or not all(0 <= position < width for position in stated):
                raise ValueError(line)
            return stated, weight
    if len(cells) == width + 1 and line.endswith(","):
        cells.pop()
    if len(cells) != width and line.strip(","):
        raise ValueError(line)
    return (cells if line.strip(",") else None), weight


def _cell(token: str) -> str | None:
    if token in ("?", ""):
        return None
    if token[0] not in "'\"{}":
        return token
    if (text := _unquoted(token)) == token:
        raise ValueError(token)
    return text


def _dense(
    rows: list[Any], attributes: list[_Attribute], names: list[str]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The numeric columns in a frame that has every name, and the text of the others."""
    cells = np.array(rows, dtype=object)
    parsed = parse_numbers(Grid.of(rows, "line"), ".")
    values, texts = parsed.values, {}
    for position, (name, attribute) in enumerate(zip(names, attributes, strict=True)):
        if attribute.is_numeric and parsed.plain[position]:
            continue
        numbers = _floats(cells[:, position]) if attribute.is_numeric else None
        if numbers is None:
            texts[name] = cells[:, position]
        else:
            values[:, position] = numbers
    return pd.DataFrame(values, columns=names, copy=False), texts


def _sparse(
    rows: list[Any], attributes: list[_Attribute], names: list[str]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """As ``_dense``. Columns declared as ``{0,1}`` are numbers here, which lets them stay sparse."""
    stated: list[dict[int, str | None]] = [{} for _ in names]
    for row, cells in enumerate(rows):
        for position, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            stated[position][row] = cell
    data, indices, starts, texts = [np.zeros(0)], [], [0], {}
    for name, attribute, column in zip(names, attributes, stated, strict=True):
        counts = attribute.is_numeric or (
            attribute.details == ["0", "1"] and {"0", "1", None}.issuperset(column.values())
        )
        numbers = _floats(np.array(list(column.values()), dtype=object)) if counts else None
        if numbers is None:
            texts[name] = np.full(len(rows), attribute.unstated, dtype=object)
            texts[name][list(column)] = list(column.values())
        else:
            data.append(numbers)
            indices += list(column)
        starts.append(len(indices))
    matrix = sparse.csc_array((np.concatenate(data), indices, starts), shape=(len(rows), len(names)))
    return matrix_frame(matrix, names), texts


def _floats(cells: np.ndarray) -> np.ndarray | None:
    """The cells as floats, unless one is no number or is a whole number that a float would round."""
    try:
        numbers = cells.astype(float)
    except ValueError:
        return None
    large = cells[np.abs(numbers) >= EXACT_INTEGERS]
    return None if any(cell.lstrip("+-").isdigit() for cell in large) else numbers


def _labels(cells: np.ndarray, attribute: _Attribute) -> tuple[Any, np.ndarray, str]:
    """The column, whether each cell is as declared, and what is declared."""
    labels = {cell: tidy(cell) for cell in set(cells) - {None}}
    column = pd.Categorical([labels.get(cell) for cell in cells])
    return column, column.isin(list(map(tidy, attribute.details))), f"only {listing(attribute.details)}"


def _dates(cells: np.ndarray, attribute: _Attribute) -> tuple[Any, np.ndarray, str]:
    """As ``_labels``."""
    pattern = " ".join(attribute.details)
    column = declared_dates(cells, pattern)
    return column, column.notna().to_numpy(), f"dates as {pattern or 'ISO 8601'!r}"
