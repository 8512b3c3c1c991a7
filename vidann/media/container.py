"""Opens a stream of bytes with FFmpeg, which is allowed to see those bytes and nothing else."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer
from av.stream import Disposition

from vidann.core.errors import UnreadableVideo
from vidann.media.limits import MAX_PIXELS

_OPTIONS = {
    # No protocol has this name, so a playlist or a script can open no other file or address.
    "protocol_whitelist": "none",
    "max_pixels": str(MAX_PIXELS),
    # Where recordings were joined, the pictures may go on under another track number.
    "merge_pmt_versions": "1",
}
# Metadata need not be UTF-8. PyAV 19, which needs Python 3.12, does this unasked and has dropped the argument.
_KEEP_BAD_BYTES: dict[str, Any] = {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}
_TEXT_CODECS = frozenset({"ansi", "bintext", "xbin", "idf"})  # FFmpeg can draw a text file as a video


class _Reader:
    """Keeps a failed read apart from a damaged file, which FFmpeg does not.

    It has no name, so the format is told from the bytes alone.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._size = stream.seek(0, os.SEEK_END)
        self._position = 0
        self.failure: Exception | None = None

    def read(self, size: int) -> bytes:
        if self.failure or not 0 <= self._position < self._size:
            return b""
        try:
            self._stream.seek(self._position)
            data = self._stream.read(size)
        except Exception as error:
            self.failure = error
            return b""
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int) -> int:
        # The stream moves at the next read, so a wild offset in a damaged file cannot make it fail.
        self._position = offset + (0, self._position, self._size)[whence]
        return max(self._position, -1)

    def tell(self) -> int:
        return self._position


@contextmanager
def open_video(stream: BinaryIO) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """The container and its main video track. If reading `stream` failed, leaving the block raises that error."""
    reader = _Reader(stream)
    try:
        with _open_container(reader) as container:
            yield container, _main_track(container)
    finally:
        if reader.failure:
            raise reader.failure from None


def packets_of(container: InputContainer) -> Iterator["av.Packet[Any]"]:
    # If a track began in mid-file, as a broadcast's subtitles do, PyAV fails to find it after the last packet.
    with suppress(IndexError):
        yield from container.demux()


def tags_of(container: InputContainer) -> dict[str, str]:
    def text(value: str) -> str:
        return value.encode(errors="surrogateescape").decode(errors="replace")

    return {text(key).lower(): text(value) for key, value in container.metadata.items()}


def fewest_moving_frames(container: InputContainer) -> int:
    """A file with fewer frames is a still. FFmpeg counts a photograph's previews and depth maps as frames too."""
    return 5 if container.format.name.endswith("_pipe") else 2


def _open_container(reader: _Reader) -> InputContainer:
    try:
        return cast(InputContainer, av.open(reader, "r", options=_OPTIONS, **_KEEP_BAD_BYTES))
    except av.FFmpegError as error:
        raise UnreadableVideo(
            f"it is not a video, or its header is damaged ({error.strerror}). "
            "Check that the file is complete; for a playlist, give the videos that it lists."
        ) from error


def _main_track(container: InputContainer) -> av.VideoStream:
    tracks = [track for track in container.streams.video if not track.disposition & Disposition.attached_pic]
    if not tracks:
        holds = "audio and no video (cover art does not count)" if container.streams.audio else "no video track"
        raise UnreadableVideo(f"it holds {holds}. Give a file with pictures.")
    tracks = [track for track in tracks if track.codec_context and track.codec_context.name not in _TEXT_CODECS]
    if not tracks:
        raise UnreadableVideo("it is text, or video in a codec that FFmpeg cannot decode. Convert it to H.264.")
    best = container.streams.best("video")
    return next((track for track in tracks if track is best), tracks[0])
