"""The garbage collector's pace in vidann's own processes. A program that imports vidann keeps its own."""

import atexit
import gc

OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Imports make hundreds of thousands that all stay. At Python's own pace, looking them over is a tenth of start-up."""


def collect_seldom() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # The last collection takes longer than most commands' work.
