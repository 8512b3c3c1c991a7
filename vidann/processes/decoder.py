"""Decoding under guard: a file that hangs, crashes or swells the decoder fails alone, with its reason."""

import signal
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from vidann.core.errors import Outage, Unavailable, UnreadableVideo, VidannError
from vidann.processes.channel import Message
from vidann.processes.child import Child, ChildDied
from vidann.processes.watchdog import Hung, ReadStalled, Swollen, Watchdog, answers
from vidann.settings import Settings
from vidann.sources import locations

if TYPE_CHECKING:
    from vidann.storage.packs import Pieces

ATTEMPTS = 2
"""The second is in a fresh process, so that nothing left by an earlier file is blamed on this one."""

# Sent by an operator or by the system, and never caused by the file.
_STOPPED = {-getattr(signal, name, 0) for name in ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")}
# Otherwise glibc gives each block of frames' arrays back to the system, and the next block faults them in again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(16 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
_NEXT_STEP = "Check that it plays, and re-encode it."
_NO_ANSWER = "reading stalled. Check its disk or share."


@dataclass(frozen=True, slots=True)
class Extraction:
    content: str
    """The hash of the bytes that were decoded."""
    duration: float
    shot_count: int
    row_count: int
    warning: str
    container_tags: Mapping[str, str] | None
    """None if the file was not opened."""
    pieces: "Pieces"


def about(location: str, cause: object) -> str:
    """A message that names the file once."""
    name = locations.shown(location)
    return str(cause) if str(cause).startswith(name) else f"{name}: {cause}"


def _uploaded_key(location: str) -> str | None:
    if not locations.scheme(location):
        return None
    from vidann.storage import originals  # It brings in the catalog, which finding a file's shots does not need.

    return originals.key_at(location)


def _extraction(answer: Message) -> Extraction:
    pieces = dict(zip(answer.body.pop("sections"), answer.blobs, strict=True))
    return Extraction(**answer.body, pieces=pieces)


class Decoder:
    """One decoding process, started on demand and kept warm. Errors give the cause; the caller names the file."""

    module = "vidann.processes.decoding"

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._child: Child | None = None
        self._closed = False
        self._a_disk_has_stalled = False
        """From then on each file is probed first, or every file of a dead mount would cost a stall and a process."""
        self._places = [str(settings.model_cache), settings.model_folder and str(settings.model_folder)]

    def prepare(self, encoder: str | None = None, threads: int | None = None, *, keyframes: bool = False) -> Child:
        """Start the process and load the encoder, apart from any file, so that no video is blamed for either."""
        if self._closed:
            raise Unavailable("The decoder has been closed.")
        if not (self._child and self._child.alive):
            self._child = Child(self.module, _KEEP_FREED_MEMORY)
        wanted = {"encoder": encoder, "threads": threads, "places": self._places, "keyframes": keyframes}
        try:
            self._child.call("prepare", wanted)
        except ChildDied as death:
            raise Unavailable(f"The decoder did not start ({death}). Run `vidann doctor`.") from death
        return self._child

    def holds_video(self, location: str) -> bool:
        try:
            return bool(self._read("holds_video", {"location": location}).body["video"])
        except UnreadableVideo:
            return False

    def shots(self, location: str, threads: int) -> dict[str, Any]:
        return self._read("shots", {"location": location, "threads": threads}).body

    def extract(
        self, location: str, encoder: str, threads: int, while_waiting: Callable[[], None] = lambda: None
    ) -> Extraction:
        arguments = {"location": location, "encoder": encoder, "threads": threads, "places": self._places}
        return _extraction(self._read("extract", arguments, while_waiting))

    def keyframes(
        self, location: str, words: bytes, threads: int, while_waiting: Callable[[], None] = lambda: None
    ) -> Extraction:
        arguments = {"location": location, "words": b64encode(words).decode(), "threads": threads}
        return _extraction(self._read("keyframes", arguments, while_waiting))

    def patches(self, location: str, content: str, count: int) -> bytes:
        """SIFT descriptors to learn visual words from. None are taken from a file whose content has changed."""
        return self._read("patches", {"location": location, "content": content, "count": count}).blobs[0]

    def close(self) -> None:
        self._closed = True
        if self._child:
            self._child.close()

    def _read(self, name: str, arguments: dict[str, Any], while_waiting: Callable[[], None] = lambda: None) -> Message:
        settings = self._settings
        if uploaded := _uploaded_key(arguments["location"]):
            arguments["location"] = locations.join(settings.store_address(), uploaded)
        scheme = locations.scheme(arguments["location"])
        if scheme == "s3":
            arguments["access"] = asdict(settings.store_access() if uploaded else settings.sources_access())
        if self._a_disk_has_stalled and not scheme and not answers(locations.to_path(arguments["location"])):
            raise Unavailable(_NO_ANSWER)
        try:
            return self._attempt(name, arguments, while_waiting)
        except ReadStalled:
            if scheme:
                raise Outage("the S3 server has stopped sending it. Check that the server is running.") from None
            self._a_disk_has_stalled = True
            raise Unavailable(_NO_ANSWER) from None

    def _attempt(self, name: str, arguments: dict[str, Any], while_waiting: Callable[[], None]) -> Message:
        seconds, megabytes = self._settings.decoder_stall_seconds, self._settings.decoder_memory_mb

        def on_tick() -> None:
            watchdog.check()
            while_waiting()

        for _ in range(ATTEMPTS):
            child = self.prepare(arguments.get("encoder"), arguments.get("threads"))
            watchdog = Watchdog(child, seconds, megabytes)
            try:
                return child.call(name, arguments, on_tick)
            except Hung:
                error: VidannError = UnreadableVideo(
                    f"it hangs the decoder (no progress in {seconds:g} s). {_NEXT_STEP}"
                )
            except Swollen:
                error = UnreadableVideo(
                    f"decoding it takes more than {megabytes} MB. Raise VIDANN_DECODER_MEMORY_MB, or re-encode it."
                )
            except ChildDied as death:
                if death.status in _STOPPED:
                    error = Unavailable(f"the decoder was stopped from outside ({death}). Check the free memory.")
                else:
                    error = UnreadableVideo(f"it crashes the decoder ({death}). {_NEXT_STEP}")
        raise error
