"""`vidann search`."""

from typer import Typer

app = Typer()
