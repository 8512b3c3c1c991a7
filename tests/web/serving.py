"""A real server on 127.0.0.1."""

import threading
from contextlib import ExitStack, contextmanager

import httpx

from tests.libraries import until
from vidann.library import Library
from vidann.web.server import listen, make_server


@contextmanager
def served(library, *, work=False):
    """Yields the URL. Takes a library, or the settings of one. With `work`, it extracts and annotates by itself."""
    with ExitStack() as stack:
        if not isinstance(library, Library):
            library = stack.enter_context(Library(**(library if isinstance(library, dict) else library.export())))
        listener = stack.enter_context(listen("127.0.0.1", 0))
        server = make_server(library, work=work)
        thread = threading.Thread(target=server.run, args=([listener],))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            until(lambda: server.started or not thread.is_alive())
            yield url
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def calling(library, *, work=False, **options):
    """A client whose paths start at /api/v1."""
    with served(library, work=work) as url, httpx.Client(base_url=f"{url}/api/v1", timeout=120, **options) as client:
        yield client


def outside(client, path):
    return client.base_url.copy_with(path=path)


def refused(response):
    """The status, code and message of an error, which must have the one shape."""
    assert response.headers["content-type"] == "application/json"
    [(name, error)] = response.json().items()
    assert (name, list(error)) == ("error", ["code", "message"])
    return f"{response.status_code} {error['code']}: {error['message']}"
