"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable

#: What a spreadsheet saves for a formula that failed, in English, German, French, Spanish and Italian.
ERROR_CELLS = frozenset(
    {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"}
    | {"#WERT!", "#BEZUG!", "#ZAHL!", "#NV", "#VALEUR!", "#NOM?", "#NOMBRE!", "#N/D", "#VALORE!", "#RIF!"}
    | {"#¡DIV/0!", "#¡VALOR!", "#¡REF!", "#¡NUM!", "#¿NOMBRE?", "#NOME?"}
)
#: What stands for a missing value among numbers. Among words most of these are labels.
MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "-nan", "#N/A", "#NA", "<NA>"}
    | {"NULL", "null", "None", "none", "\\N", ".", "-", "--", "–", "—"}
    | ERROR_CELLS
)
#: A longer cell is no number, and an integer with more digits might not fit in a float.
_LONGEST, _MOST_DIGITS = 400, 300
_CURRENCY = r"(?:[$€£¥₹] ?)?"


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    mark, sep = re.escape(decimal), f"[{thousands} '’]"
    # The second form of grouping is India's: 12,34,567.
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{sep}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+{sep}[0-9]{{3}}"
    return re.compile(
        rf"{_CURRENCY}(?P<sign>[-+−–]?){_CURRENCY}(?={mark}?[0-9])(?P<whole>{whole})?(?:{mark}(?P<part>[0-9]*))?"
        r"(?:[eE](?P<power>[-+−]?[0-9]{1,4}))? ?(?P<unit>[%$€£¥₹])?"
    )


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－＋％", "0123456789.,-+%")
_NOT_DIGITS = re.compile(r"\D")


def to_number(cell: str, decimal: str) -> int | float | None:
    """The value of a tidy cell under this decimal mark, or None if it is no number.

    >>> [to_number(cell, ",") for cell in ("1.234,5", "12 %", "(3)", "12..5")]
    [1234.5, 0.12, -3, None]
    """
    if not cell.isascii():
        cell = cell.translate(_FULL_WIDTH)
    if cell.endswith("-") and cell[:1].isdigit() and ("." in cell or "," in cell):
        cell = f"-{cell[:-1]}"  # As accounting programs write amounts. A bare 2- may be a grade.
    bracketed = cell.startswith("(") and cell.endswith(")")
    match = _GRAMMARS[decimal].fullmatch(cell[1:-1] if bracketed else cell) if len(cell) < _LONGEST else None
    if match is None:
        return float(cell) if cell.lower() in ("inf", "+inf", "-inf", "infinity", "-infinity") else None
    sign = "-" if bracketed or match["sign"] not in "+" else ""
    digits = sign + _NOT_DIGITS.sub("", match["whole"] or "0")
    power = int((match["power"] or "0").replace("−", "-")) - 2 * (match["unit"] == "%")
    if match["part"] is None and match["power"] is None and not power and len(digits) < _MOST_DIGITS:
        return int(digits)
    return float(f"{digits}.{match['part'] or 0}e{power}")


def is_number(cell: str) -> bool:
    """Whether a tidy cell is a number under either decimal mark."""
    return to_number(cell, ".") is not None or to_number(cell, ",") is not None


def decimal_mark(cells: Iterable[str], enough: int | None = None) -> str | None:
    """The mark that most of these tidy cells need, or None if none tells: ``1,234`` fits both.

    The count ends once a mark leads by ``enough`` cells.
    """
    lead = 0
    for cell in cells:
        if "." in cell or "," in cell:
            lead += (to_number(cell, ".") is not None) - (to_number(cell, ",") is not None)
            if abs(lead) == enough:
                break
    return None if lead == 0 else "." if lead > 0 else ","
