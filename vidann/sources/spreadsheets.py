"""Keeps a spreadsheet from running users' text as a formula, and takes that guard off again."""

import re

_STARTS = r"(?=['\s]*+[-=+@＝＋－＠]|'*[\t\r])"
# Where semicolons or tabs part the cells, one may start inside ours.
_FORMULA = re.compile(rf"(?:\A|(?<=[;\t\r\n])){_STARTS}")
_GUARD = re.compile(rf"(?:\A|(?<=[;\t\r\n]))'{_STARTS}")


def as_text_cell(text: str) -> str:
    return _FORMULA.sub("'", text)


def from_text_cell(cell: str) -> str:
    return _GUARD.sub("", cell)
