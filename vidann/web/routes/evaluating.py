"""The evaluation's report, and making a new one."""

import logging
import threading
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from vidann.core.errors import NotFound, VidannError
from vidann.library import Library
from vidann.web.routes import OpenLibrary

router = APIRouter()

# The page shows the report in a frame. It has styles and plots of its own, and no script.
_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
_REPORT_HEADERS = {"Content-Security-Policy": _POLICY, "X-Frame-Options": "SAMEORIGIN"}


class Evaluating(BaseModel):
    report: bool
    made_at: float | None = Field(description="Seconds since 1970.")
    running: bool = Field(description="In the server that answered.")
    problem: str | None = Field(description="Why that server's last evaluation failed.")


class Evaluator:
    """One evaluation at a time, in the background."""

    def __init__(self) -> None:
        self.running = threading.Lock()
        self.problem: str | None = None

    def start(self, library: Library) -> None:
        if self.running.acquire(blocking=False):
            self.problem = None
            threading.Thread(target=self._evaluate, args=(library,), daemon=True).start()

    def _evaluate(self, library: Library) -> None:
        try:
            # With a runner of its own, since a failed step stops its runner's other tasks.
            with Library(**library.settings.export()) as own:
                own.evaluate()
        except VidannError as error:
            self.problem = str(error)
        except Exception:
            logging.getLogger(__name__).exception("The evaluation failed.")
            self.problem = "The evaluation failed. The server's log has the cause."
        finally:
            self.running.release()


async def _evaluator(request: Request) -> Evaluator:
    if not hasattr(request.app.state, "evaluator"):
        request.app.state.evaluator = Evaluator()
    evaluator: Evaluator = request.app.state.evaluator
    return evaluator


OwnEvaluator = Annotated[Evaluator, Depends(_evaluator)]


@router.get("/evaluation")
def state(library: OpenLibrary, evaluator: OwnEvaluator) -> Evaluating:
    running = evaluator.running.locked()  # First, or a report that is stored just now would be missed.
    made = library.browse.report()
    return Evaluating(
        report=bool(made), made_at=made.made_at if made else None, running=running, problem=evaluator.problem
    )


@router.post("/evaluation", status_code=202)
def start(library: OpenLibrary, evaluator: OwnEvaluator) -> Evaluating:
    """Start `vidann evaluate`, unless it is running."""
    evaluator.start(library)
    return state(library, evaluator)


@router.get("/evaluation/report", response_class=HTMLResponse)
def report(library: OpenLibrary) -> HTMLResponse:
    if not (made := library.browse.report()):
        raise NotFound("There is no evaluation yet. Start one, or run `vidann evaluate`.")
    return HTMLResponse(made.page, headers=_REPORT_HEADERS)
