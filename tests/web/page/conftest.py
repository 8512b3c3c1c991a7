import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.libraries import run_inline
from tests.servers import missing
from tests.web.page.browsing import WIDE, Tab
from tests.web.page.catalogue import make_library
from tests.web.serving import served
from vidann import Library

# Without these, Chromium calls its makers.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    """Not for the session, since Playwright keeps an event loop running that other tests would meet."""
    if not (chromium := shutil.which("chromium")):
        missing("There is no `chromium` on the PATH.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser:
        yield browser


@pytest.fixture(scope="session")
def catalogue(clips, tmp_path_factory):
    return make_library(clips, tmp_path_factory.mktemp("page"))


@pytest.fixture
def library(catalogue, tmp_path):
    with run_inline(Library(shutil.copytree(catalogue, tmp_path / "library"), processes=1)) as library:
        yield library


@pytest.fixture
def open_tab(browser):
    """Every test fails on an error in the console, or a request to another server."""
    tabs = []
    with ExitStack() as stack:

        def open_(library):
            url = stack.enter_context(served(library))
            tabs.append(Tab(stack.enter_context(browser.new_context(viewport=WIDE, reduced_motion="reduce")), url))
            return tabs[-1]

        yield open_
    for tab in tabs:
        assert tab.errors == []
        assert [url for url in tab.requests if not url.startswith((f"{tab.url}/", "data:"))] == []


@pytest.fixture
def tab(library, open_tab):
    return open_tab(library)
