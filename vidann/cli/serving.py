"""`vidann serve`."""

from typer import Typer

app = Typer()
