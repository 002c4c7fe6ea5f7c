"""Numbers and answers, as spreadsheets write them in different countries."""

import re

from rigmate.core.errors import InputError

YES = {"true", "yes", "y", "x", "1", "on", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar", "истина"}
NO = {"false", "no", "n", "0", "off", "falsch", "faux", "falso", "onwaar", "ложь"}


def answer(column: str, cell: str) -> bool:
    if cell.lower() not in YES | NO:
        raise InputError(f"'{column}' must be yes or no, not {cell!r}.")
    return cell.lower() in YES


def to_plain(cell: str) -> str:
    """No column of fractions reaches a thousand, so a comma is a decimal one."""
    return cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")


def number(column: str, cell: str) -> float:
    try:
        return float(to_plain(cell))
    except ValueError:
        raise InputError(f"'{column}' must be a number, not {cell!r}.") from None


def whole_number(column: str, cell: str) -> int:
    """Refuses 1.000, which is 1 or 1000, and 1.2E+09, which has lost its digits."""
    if found := re.fullmatch(r"\+?(\d{1,20})([.,]00?)?", cell):
        return int(found[1])
    raise InputError(f"'{column}' must be a whole number in plain digits, not {cell!r}.")
