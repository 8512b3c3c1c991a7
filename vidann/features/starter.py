"""The starter vocabulary."""

from functools import cache
from importlib.resources import files


@cache
def starter_tags() -> tuple[str, ...]:
    lines = (files("vidann.features") / "starter.txt").read_text("utf-8").splitlines()
    return tuple(line for line in lines if line and not line.startswith("#"))
