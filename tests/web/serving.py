"""A real server on 127.0.0.1."""

import threading
from contextlib import ExitStack, contextmanager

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
