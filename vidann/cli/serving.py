"""`vidann serve`."""

from typing import Annotated

from typer import Option, Typer

from vidann.cli.options import Global, open_library

app = Typer()


@app.command()
def serve(
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but this machine's own needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any that is free.")] = 8000,
    home: Global.home = None,
) -> None:
    """Serve the review page and the HTTP API."""
    import uvicorn

    from vidann.web.app import create_app

    with open_library() as library:
        uvicorn.run(create_app(library), host=host, port=port)
