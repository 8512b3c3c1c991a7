"""`vidann serve`."""

from typing import Annotated

from typer import Option, Typer

from vidann.cli.options import Global
from vidann.cli.output import say, tell_of_waiting

app = Typer()


@app.command()
def serve(
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but this machine's own needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any that is free.")] = 8000,
    work: Annotated[bool, Option(help="Extract and annotate in the background; with no broker, do every step.")] = True,
    home: Global.home = None,
    encoder: Global.encoder = None,
) -> None:
    """Serve the review page and the HTTP API."""
    from vidann.library import Library
    from vidann.web import server

    tell_of_waiting()
    with Library() as library:
        server.serve(library, host, port, work=work, say=say)
