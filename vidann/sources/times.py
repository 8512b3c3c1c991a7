"""Times in a list's cells: seconds, m:ss or h:mm:ss, with a decimal point or comma."""

import re
import unicodedata

from vidann.core.errors import InputError
from vidann.sources.values import quoted

# A week. More is a date, or a count of frames or milliseconds.
MAX_SECONDS = 7 * 24 * 3600

_SECONDS = re.compile(r"\+?(\d+(?:[.,]\d*)?|[.,]\d+)(e[-+]?\d{1,2})? ?(?:s|secs?|seconds?)?")
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)")
_WITH_FRAMES = re.compile(r"\d+:\d\d:\d\d[:;]\d+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# Thousands that cannot be mistaken: a space parts them, or the other mark starts the decimals.
_GROUPED = re.compile(r"([1-9]\d{0,2})(?: (\d{3}(?:[.,]\d+)?)|,(\d{3}\.\d+)|\.(\d{3},\d+))")


class Times:
    """Reads one file's times. `1,250` is read only once the file has shown that its comma is a decimal one."""

    def __init__(self) -> None:
        self._decimal_comma = False

    def seconds(self, **cells: str) -> list[float]:
        """Of one row's cells, by field."""
        texts = {field: _plain(text) for field, text in cells.items()}
        times = [_seconds(text, field) for field, text in texts.items()]
        numbers = {field: found[1] for field, text in texts.items() if (found := _SECONDS.fullmatch(text))}
        self._decimal_comma |= any("," in number and not _THOUSANDS.fullmatch(number) for number in numbers.values())
        for field, number in numbers.items():
            if _THOUSANDS.fullmatch(number) and ("," in number) != self._decimal_comma:
                whole, rest = re.split("[.,]", number)
                raise InputError(
                    f"the {field} {number} is ambiguous. Write {whole}{rest}, or {number}0 for the decimal."
                )
        return times


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower()
    return "".join(found.groups("")) if (found := _GROUPED.fullmatch(text)) else text


def _seconds(text: str, field: str) -> float:
    pointed = text.replace(",", ".")
    if found := _SECONDS.fullmatch(pointed):
        seconds = float(found[1] + (found[2] or ""))
    elif found := _CLOCK.fullmatch(pointed):
        seconds = round(float(found[1] or 0) * 3600 + float(found[2]) * 60 + float(found[3]), 9)
    else:
        cause = ", which counts frames" if _WITH_FRAMES.fullmatch(text) else ""
        raise InputError(
            f"the {field} is {quoted(text)}{cause}. Write seconds, as in 83.5, or h:mm:ss, as in 0:01:23.5."
        )
    if seconds > MAX_SECONDS:
        raise InputError(f"the {field} is {quoted(text)}, which is over a week. Write seconds or h:mm:ss.")
    return seconds
