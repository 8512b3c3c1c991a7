"""The evaluation's report, and making a new one."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from vidann.core.errors import NotFound
from vidann.web.routes import OpenLibrary, Server

router = APIRouter()

# The page shows the report in a frame. It has styles and plots of its own, and no script.
_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
_REPORT_HEADERS = {"Content-Security-Policy": _POLICY, "X-Frame-Options": "SAMEORIGIN"}


class Evaluating(BaseModel):
    report: bool
    made_at: float | None = Field(description="Seconds since 1970.")
    running: bool = Field(description="In the server that answered.")
    problem: str | None = Field(description="Why that server's last evaluation failed.")


@router.get("/evaluation")
def state(library: OpenLibrary, server: Server) -> Evaluating:
    running = server.background.evaluating  # First, or a report that is stored just now would be missed.
    made_at, problem = library.browse.evaluated_at(), server.background.evaluation_problem
    return Evaluating(report=made_at is not None, made_at=made_at, running=running, problem=problem)


@router.post("/evaluation", status_code=202)
def start(library: OpenLibrary, server: Server) -> Evaluating:
    """Start `vidann evaluate`, unless it is running."""
    server.background.evaluate()
    return state(library, server)


@router.get("/evaluation/report", response_class=HTMLResponse)
def report(library: OpenLibrary) -> HTMLResponse:
    if not (made := library.browse.report()):
        raise NotFound("There is no evaluation yet. Start one, or run `vidann evaluate`.")
    return HTMLResponse(made.page, headers=_REPORT_HEADERS)
