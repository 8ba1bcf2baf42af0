"""WEKA's ARFF, dense or sparse, and the looser ARFF that openSMILE writes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd
from scipy import sparse

from evofs.data.limits import check_shape
from evofs.data.patterns import find_names, tidy
from evofs.errors import InputError
from evofs.io.column_types import interpret, with_columns
from evofs.io.grid import Grid
from evofs.io.header import unique_names
from evofs.io.plain_numbers import parse_numbers
from evofs.io.reading import Layout, Reading
from evofs.io.streams import open_text
from evofs.io.typed import matrix_frame, read_frame

_ATTRIBUTE = re.compile(
    r"""@attribute\s+('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{]+)\s*(.*)""", re.IGNORECASE
)
Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str

    @property
    def is_numeric(self) -> bool:
        return self.kind.lower().startswith(("numeric", "real", "integer"))

    @property
    def is_nominal(self) -> bool:
        return self.kind.startswith("{")

    @property
    def unstated(self) -> str:
        """The value of a cell that a sparse row leaves out: 0, or the first of the declared labels."""
        first = re.match(r"""\{\s*(?:'([^']*)'|"([^"]*)"|([^,}]*))""", self.kind)
        return "0" if first is None else (first[1] or first[2] or first[3] or "").strip()


def read(path: Path, layout: Layout) -> Reading:
    with open_text(path, layout.encoding) as file:
        stripped = enumerate(map(str.strip, file), 1)
        lines = ((number, line) for number, line in stripped if line and line[0] != "%")
        attributes = _header(lines)
        numbers, rows = _rows(lines, len(attributes))
    names, problems = unique_names(attribute.name for attribute in attributes)
    as_text = set(find_names(layout.text, names, strict=False))
    is_sparse = any(isinstance(row, dict) for row in rows)
    check_shape((len(rows), len(names)), is_sparse)
    frame, texts = (_sparse if is_sparse else _dense)(rows, attributes, names)
    texts |= {name: frame[name].astype(object) for name in as_text - set(texts)}

    declared = {name for name, item in zip(names, attributes, strict=True) if item.is_nominal} - as_text
    labels = {name: _categories(texts.pop(name)) for name in declared & set(texts)}
    reading = Reading.of(with_columns(frame, labels | texts))
    reading.problems = problems
    strings = {name for name, item in zip(names, attributes, strict=True) if item.kind.lower() == "string"}
    interpret(reading, texts, layout, ".", lambda row: f"line {numbers[row]}", strings)
    return read_frame(reading.frame, layout) if layout.transpose else reading


def _header(lines: Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if match := _ATTRIBUTE.match(line):
            name = re.sub(r"\\(.)", r"\1", match[1][1:-1]) if match[1][0] in "'\"" else match[1]
            if match[2].lower().startswith("relational"):
                raise InputError(f"Line {number} declares a relational attribute. Flatten it in WEKA first.")
            attributes.append(_Attribute(name, match[2]))
        elif not line.lower().startswith(("@relation", "@inputs", "@output")):
            raise InputError(f"Line {number} should be an @attribute or @data, but is {line[:40]!r}.")
    raise InputError("The ARFF header has no @data line, so the file may be cut short.")


def _rows(lines: Lines, width: int) -> tuple[list[int], list[Any]]:
    """Each row's line number, and its text: a list of cells or, if sparse, a dict of them."""
    first = next(lines, None)
    if first is None:
        raise InputError("There is a header but no row of data.")
    numbers: list[int] = []

    def text() -> Iterator[str]:
        # Declared as strings, all cells pass: dates, openSMILE's invalid types, a typo in an unused column.
        yield from ("@relation table", *(f"@attribute a{i} string" for i in range(width)), "@data")
        for number, line in chain([first], lines):
            numbers.append(number)
            yield line

    try:
        return numbers, arff.load(text(), return_type=arff.LOD if first[1][0] == "{" else arff.DENSE)["data"]
    except (arff.ArffException, ValueError) as error:
        if isinstance(error, UnicodeError):
            raise
        raise InputError(
            f"Line {numbers[-1]} does not fit the header's {width:,} attributes. Check its number of cells, "
            f"that sparse indices are below {width:,}, and that text with spaces or commas is in quotes."
        ) from error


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
        for position, cell in cells.items():
            stated[position][row] = cell
    data, indices, starts, texts = [np.zeros(0)], [], [0], {}
    for name, attribute, column in zip(names, attributes, stated, strict=True):
        counts = attribute.is_numeric or attribute.kind.replace(" ", "") == "{0,1}"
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
    large = cells[np.abs(numbers) >= 2**53]
    return None if any(cell.lstrip("+-").isdigit() for cell in large) else numbers


def _categories(cells: np.ndarray) -> pd.Categorical:
    labels = {cell: tidy(cell) for cell in set(cells) - {None}}
    return pd.Categorical([labels.get(cell) for cell in cells])
