"""The application: the API under /api/v1, the review page, and what probes and Prometheus ask for."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from vidann import __version__
from vidann.library import Library
from vidann.web.errors import described, handle_errors
from vidann.web.routes import reviewing, videos

API = "/api/v1"
STATIC = Path(__file__).with_name("static")


def create_app(library: Library) -> FastAPI:
    app = FastAPI(title="vidann", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False)
    app.state.library = library
    handle_errors(app)
    for routes in (videos, reviewing):
        app.include_router(routes.router, prefix=API, responses=described(400, 401, 403, 404, 409, 422, 503))
    app.mount("/static", StaticFiles(directory=STATIC, check_dir=False))
    app.get("/", include_in_schema=False)(lambda: FileResponse(STATIC / "index.html"))
    return app
