"""Containers start in any order, so the set-up commands wait for the servers."""

import logging
from collections.abc import Callable

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_delay, wait_exponential

from vidann.core.errors import Unavailable
from vidann.settings import Settings

LONGEST_PAUSE_SECONDS = 5


def patiently(attempt: Callable[[], object]) -> None:
    """Repeat it while a server is unavailable, for up to VIDANN_PATIENCE_SECONDS."""
    Retrying(
        retry=retry_if_exception_type(Unavailable),
        wait=wait_exponential(multiplier=0.5, max=LONGEST_PAUSE_SECONDS),
        stop=stop_after_delay(Settings.load().patience_seconds),
        before_sleep=_say_why,
        reraise=True,
    )(attempt)


def _say_why(state: RetryCallState) -> None:
    logging.getLogger("vidann.workers").warning("Waiting. %s", state.outcome and state.outcome.exception())
