"""Running the application."""

import logging
import os
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from vidann.core.errors import UsageError
from vidann.library import Library
from vidann.storage import journal
from vidann.web.app import LOOPBACK, create_app
from vidann.web.bodies import JSON_BYTES

LAST_REQUESTS_SECONDS = 5
"""How long a stopping server waits for its requests. A player holds one open for as long as it plays."""
KEEP_ALIVE_SECONDS = 75
"""Longer than proxies keep a connection, or one would now and then send a request into a closing one."""


def make_server(library: Library, host: str = LOOPBACK, *, work: bool) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(library, host=host, work=work),
        log_config=None,
        access_log=False,  # Addresses hold titles and what was searched for.
        server_header=False,
        lifespan="on",
        ws="none",
        # An upload's details go in its address, which the other parser cuts off at 64 KB.
        http="h11",
        h11_max_incomplete_event_size=JSON_BYTES,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=LAST_REQUESTS_SECONDS,
    )
    return uvicorn.Server(config)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise UsageError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port.") from error
    # asyncio leaves this out for a socket that it is handed, and each small answer would then wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(library: Library, host: str, port: int, *, work: bool, say: Callable[[str], None]) -> None:
    """Until Ctrl-C or SIGTERM."""
    server = make_server(library, host, work=work)
    journal.require_current(library.services.catalog, library.services.objects)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    for name, level in (("vidann.web", logging.INFO), ("vidann.pipeline.extract", logging.WARNING)):
        logging.getLogger(name).addHandler(handler)
        logging.getLogger(name).setLevel(level)
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        if library.settings.allowed_hosts and not library.settings.api_token:
            say("warning: there is no VIDANN_API_TOKEN, so the proxy alone decides who may call.")
        name = f"[{host}]" if ":" in host else host
        say(f"The review page is at http://{name}:{listener.getsockname()[1]}/ and Ctrl-C stops it.")
        server.run([listener])
