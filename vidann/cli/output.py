"""Results go to standard output, and everything else to standard error. Users' text is never markup."""

import json
import os
import re
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidann.core.errors import disk_errors

if TYPE_CHECKING:
    import rich.progress

# A title or a file's name could otherwise move the cursor or retitle the window.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
LOG_EVERY_SECONDS = 10


class _Progress:
    """A bar with the time left on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._what = ""
        self._started = self._logged = 0.0

    def update(self, what: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if what != self._what:
            self.stop()
            self._what, self._started, self._logged = what, now, now
        if sys.stderr.isatty():
            bar = self._bar = self._bar or self._start(what)
            bar.update(bar.task_ids[0], completed=done, total=total)
        elif now - self._logged >= LOG_EVERY_SECONDS and done:
            self._logged = now
            left = timedelta(seconds=round((now - self._started) * ((total or done) - done) / done))
            print(f"{what}: {done:,}" + (f" of {total:,}, about {left} left" if total else ""), file=sys.stderr)

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None

    def _start(self, what: str) -> "rich.progress.Progress":
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

        columns = (what, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        bar.add_task(what)
        bar.start()
        return bar


progress = _Progress()


def say(message: str) -> None:
    progress.stop()
    print(_plain(message), file=sys.stderr)


def tell_of_waiting() -> None:
    """A step that waits for a worker, a node or the object store says so, instead of seeming to hang."""
    import logging

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage())

    for name in ("vidann.cluster", "vidann.storage.journal", "vidann.pipeline.concepts", "vidann.pipeline.copies"):
        logging.getLogger(name).addHandler(Handler(logging.WARNING))


def complain(message: str) -> None:
    say(f"error: {message}")


def emit(record: Any) -> None:
    """A dataclass or a dictionary, as a line of JSON."""
    write_lines([json.dumps(record if isinstance(record, dict) else asdict(record), ensure_ascii=False)])


def write_lines(lines: Iterable[str]) -> None:
    """For another program to read, so in UTF-8 whatever the terminal's encoding."""
    progress.stop()
    sys.stdout.buffer.writelines(line.encode(errors="backslashreplace") + b"\n" for line in lines)
    sys.stdout.buffer.flush()


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    progress.stop()
    columns = (Column(header, overflow="fold") for header in headers)
    shown = Table(*columns, box=box.SIMPLE_HEAD, show_header=any(headers), pad_edge=False, show_edge=False)
    for row in rows:
        cells = (_plain(str(cell)).encode(sys.stdout.encoding, "backslashreplace") for cell in row)
        shown.add_row(*(Text(cell.decode(sys.stdout.encoding)) for cell in cells))
    Console(width=None if sys.stdout.isatty() else 160).print(shown)


def write_page(page: str, path: Path | None) -> Path:
    """By default to a file that only this user can read, and not in the library, where it would outlast a removal."""
    from tempfile import gettempdir, mkstemp

    with disk_errors(path or gettempdir()):
        if not path:
            handle, name = mkstemp(".html", "vidann-")
            os.close(handle)
            path = Path(name)
        path.write_text(page, encoding="utf-8")
    return path.absolute()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 2), 60)
    return f"{minutes:.0f}:{rest:05.2f}"


def _plain(text: str) -> str:
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)
