"""CSV, TSV and their relatives."""

from collections import Counter
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import mode

from evofs.data.limits import check_shape
from evofs.io.reading import Layout, Reading
from evofs.io.splitting import split_text
from evofs.io.streams import COMPRESSIONS, open_bytes, open_text, read_utf8
from evofs.io.text_table import read_grid

#: In order of preference: a comma is the likeliest to occur inside a cell.
_DELIMITERS = "\t;|,"
_SMALL_FILE = 50_000_000


def read(path: Path, layout: Layout) -> Reading:
    with open_text(path, layout.encoding) as file:
        head = list(islice((line for line in file if line.strip() and line[0] != "#"), 40))
    delimiter = layout.delimiter or _find_delimiter(head)
    width = mode([_count(line, delimiter) + 1 for line in reversed(head)] or [1])
    if path.suffix.lower() in COMPRESSIONS or path.stat().st_size > _SMALL_FILE:
        _check_size(path, width, layout.transpose)
    reading, _, _ = read_grid(split_text(read_utf8(path, layout.encoding), delimiter, width), layout)
    reading.delimiter = delimiter
    return reading


def _count(line: str, delimiter: str) -> int:
    if delimiter not in line:
        return 0
    bare = "x".join(line.split('"')[::2]) if '"' in line else line
    return len(bare.split()) - 1 if delimiter == " " else bare.count(delimiter)


def _find_delimiter(lines: list[str]) -> str:
    """The character that splits the most lines into equally many cells."""

    @cache
    def agreeing(delimiter: str) -> int:
        counts = Counter(count for line in lines if (count := _count(line, delimiter)))
        # R's header is one cell short.
        return max((n + min(counts[count - 1], 1) for count, n in counts.items()), default=0)

    best = max(_DELIMITERS, key=agreeing)
    if agreeing(best) <= len(lines) / 4 and agreeing(" ") > 0.8 * len(lines):
        return " "
    return best if agreeing(best) else ","


def _check_size(path: Path, width: int, transpose: bool) -> None:
    """Counting line ends refuses a table past the limits long before parsing would."""
    rows = -1
    with open_bytes(path) as file:
        while block := file.read(1 << 24):
            rows += block.count(b"\n")
            check_shape((width, rows) if transpose else (rows, width))
