"""The application: the API under /api/v1, the review page, and what probes and Prometheus ask for."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from anyio import CapacityLimiter
from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles

from vidann import __version__
from vidann.library import Library
from vidann.processes.quota import usable_processes
from vidann.web.access import COOKIE, Access
from vidann.web.background import Background
from vidann.web.bodies import FILE_BODY
from vidann.web.errors import CODES, described, error_schemas, handle_errors, refuse_unknown_parameters
from vidann.web.guard import Guard
from vidann.web.metrics import Metrics
from vidann.web.routes import Shared, finding, reviewing, suggesting, system, videos

API = "/api/v1"
LOOPBACK = "127.0.0.1"
STATIC = Path(__file__).with_name("static")
UPLOADS_AT_ONCE = 4
"""Being copied to the object store. The rest wait without a thread."""


def create_app(library: Library, *, host: str = LOOPBACK, work: bool = False) -> FastAPI:
    """`host` is where it will listen. With `work`, it extracts and annotates, and with no broker does every step."""
    access, metrics = Access(library.settings, host), Metrics(library)
    library.services  # noqa: B018 (opened now, so that no two threads race to)
    background = Background(library, work=work)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with background.running():
            yield

    app = FastAPI(
        title="vidann",
        version=__version__,
        summary="Suggests tags for videos in a site's own vocabulary.",
        description="An id may hold slashes, so it goes in the query or the body. No text may hold a NUL character.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        generate_unique_id_function=_operation_id,
    )
    app.state.library = library
    app.state.shared = Shared(
        access,
        metrics,
        background,
        writing=CapacityLimiter(1),
        storing=CapacityLimiter(UPLOADS_AT_ONCE),
        decoding=CapacityLimiter(usable_processes(library.settings)),
    )
    handle_errors(app)
    errors = described(*CODES.keys() - {405, 416})
    for router in (videos.router, suggesting.router, finding.router, reviewing.router, system.router):
        app.include_router(router, prefix=API, responses=errors, dependencies=[Depends(refuse_unknown_parameters)])
    app.include_router(system.outside)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.get("/", include_in_schema=False)(lambda: FileResponse(STATIC / "index.html"))

    streamed = {route.path for route in app.routes if isinstance(route, APIRoute) and route.openapi_extra == FILE_BODY}
    app.add_middleware(Guard, access=access, metrics=metrics, streamed=streamed)
    _complete(app.openapi(), needed=bool(library.settings.api_token))
    return app


def _operation_id(route: APIRoute) -> str:
    return "_".join([min(route.methods).lower(), *filter(None, route.path.removeprefix(API).split("/"))])


def _complete(description: dict[str, Any], *, needed: bool) -> None:
    """What FastAPI cannot tell from the routes."""
    description["components"]["schemas"] |= error_schemas()
    description["components"]["securitySchemes"] = {
        "token": {"type": "http", "scheme": "bearer", "description": "The server's VIDANN_API_TOKEN."},
        "session": {"type": "apiKey", "in": "cookie", "name": COOKIE, "description": "Set by `POST /session`."},
    }
    description["security"] = [{"token": []}, {"session": []}] if needed else []
