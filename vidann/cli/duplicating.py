"""`vidann duplicates`."""

from typer import Typer

app = Typer()
