"""Turns the timestamps that files really have into seconds from the first frame, which only go forward."""

import math

# Broadcast streams restart their clock where recordings were joined. FFmpeg draws the line at the same place.
_MAX_GAP_SECONDS = 10.0
_MAX_JITTER_SECONDS = 0.5  # a shorter step back is one misplaced frame; a longer one is a restart


class Clock:
    def __init__(self, time_base: float, frame_seconds: float, *, may_restart: bool) -> None:
        self._time_base = time_base
        self._frame_seconds = frame_seconds
        self._max_gap = _MAX_GAP_SECONDS if may_restart else math.inf
        self._origin: float | None = None
        self._last: float | None = None

    def time(self, timestamp: int | None) -> float:
        """The time of the next frame in display order."""
        expected = 0.0 if self._last is None else self._last + self._frame_seconds
        if timestamp is None:
            self._last = expected
            return expected
        stamped = timestamp * self._time_base
        if (
            self._origin is None
            or self._last is None
            or not -_MAX_JITTER_SECONDS < stamped - self._origin - self._last < self._max_gap
        ):
            self._origin = stamped - expected
        self._last = max(stamped - self._origin, self._last or 0.0)
        return self._last
