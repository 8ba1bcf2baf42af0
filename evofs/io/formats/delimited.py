"""CSV, TSV and their relatives."""

from collections import Counter
from functools import cache
from pathlib import Path
from statistics import mode

from evofs.data.limits import MAX_COLUMNS
from evofs.io.reading import Layout, Reading
from evofs.io.splitting import split_text
from evofs.io.text_file import first_lines, read_utf8
from evofs.io.text_table import read_grid
from evofs.io.well_formed import read_well_formed

#: In order of preference: a comma is the likeliest to occur inside a cell.
_DELIMITERS = "\t;|,"
#: The lines that show the delimiter and the table's width.
_SAMPLED_LINES = 40
#: Spaces delimit if no other character agrees on more than the first share of lines, and they on the second.
_FEW_LINES, _MOST_LINES = 0.25, 0.8


def read(path: Path, layout: Layout) -> Reading:
    numbered = first_lines(path, layout.encoding, "#", _SAMPLED_LINES)
    head = list(numbered.values())
    delimiter = layout.delimiter or _find_delimiter(head)
    width = mode([_count(line.removesuffix(delimiter), delimiter) + 1 for line in reversed(head)] or [1])
    text = read_utf8(path, layout.encoding, min(numbered, default=1), width, layout.transpose)
    reading = read_well_formed(text, delimiter, width, layout)
    reading = reading or read_grid(split_text(text, delimiter), layout)[0]
    reading.delimiter = delimiter
    return reading


def _count(line: str, delimiter: str) -> int:
    if delimiter not in line:
        return 0
    most = 2 * MAX_COLUMNS + 2  # More pieces would only take memory: the line is past the limit.
    bare = "x".join(line.split('"', most)[::2]) if '"' in line else line
    return len(bare.split(None, most)) - 1 if delimiter == " " else bare.count(delimiter)


def _find_delimiter(lines: list[str]) -> str:
    """The character that splits the most lines into equally many cells."""

    @cache
    def agreeing(delimiter: str) -> int:
        counts = Counter(count for line in lines if (count := _count(line, delimiter)))
        # R's header is one cell short.
        return max((n + min(counts[count - 1], 1) for count, n in counts.items()), default=0)

    best = max(_DELIMITERS, key=agreeing)
    if agreeing(best) <= _FEW_LINES * len(lines) and agreeing(" ") > _MOST_LINES * len(lines):
        return " "
    return best if agreeing(best) else ","
