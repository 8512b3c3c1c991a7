"""What runs inside the decoder's process, the only one that gives users' files to FFmpeg."""

import io
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from vidann.core.errors import UnreadableVideo, VidannError
from vidann.features.encoders import Encoder, ModelPlaces, load_encoder
from vidann.processes.channel import Message
from vidann.processes.serve import serve
from vidann.sources import Files, content_hash
from vidann.sources.files import unavailable
from vidann.storage.s3 import Access

_pulse = {"steps": 0, "reading": False}


class _WatchedFile(io.RawIOBase):
    """Lets the parent tell a stalled disk from a stalled decoder."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.name = file.name

    def read(self, size: int = -1) -> bytes:
        _pulse["reading"] = True
        try:
            return self._file.read(size)
        finally:
            _pulse["reading"] = False

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


@cache
def _files(access: Access) -> Files:
    from vidann.sources.buckets import Buckets

    return Files({"s3": Buckets(access)})


@lru_cache(maxsize=2)
def _encoder(name: str, threads: int, cache: str, weights: str | None) -> Encoder:
    return load_encoder(name, threads, ModelPlaces(Path(cache), Path(weights) if weights else None))


def _step() -> None:
    _pulse["steps"] += 1


@cache
def _try_decoding() -> None:
    """A broken installation must fail here, or it would have every video set aside."""
    from vidann.media.shots import find_shots

    with (files("vidann.demo") / "photos" / "cell.jpg").open("rb") as picture:
        find_shots(cast(BinaryIO, picture), on_progress=_step)


def prepare(encoder: str | None, threads: int, places: Sequence[str | None]) -> Message:
    _try_decoding()
    if encoder:
        import_module("vidann.features.extract")
        _encoder(encoder, threads, *places)
    return Message({})


def holds_video(stream: BinaryIO) -> Message:
    from vidann.media import probe

    return Message({"video": probe.holds_video(stream)})


def shots(stream: BinaryIO, threads: int) -> Message:
    from vidann.media.shots import find_shots

    found = find_shots(stream, on_progress=_step, threads=threads)
    return Message({"duration": found.duration, "spans": found.spans, "warning": found.warning})


def extract(stream: BinaryIO, encoder: str, threads: int, places: Sequence[str | None]) -> Message:
    from vidann.features.extract import extract_features
    from vidann.storage.pieces import to_pieces

    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    found = extract_features(stream, _encoder(encoder, threads, *places), on_progress=_step, threads=threads)
    pieces = to_pieces(found)
    body = {
        "content": content_hash(stream, size),
        "duration": found.duration,
        "shot_count": len(found.shots),
        "row_count": len(found.rows),
        "warning": found.warning,
        "container_tags": dict(found.container_tags),
        "sections": list(pieces),
    }
    return Message(body, list(pieces.values()))


_READERS: dict[str, Any] = {reader.__name__: reader for reader in (holds_video, shots, extract)}


def _answer(name: str, arguments: dict[str, Any]) -> Message:
    if name == "prepare":
        return prepare(**arguments)
    location = arguments.pop("location")
    storage = _files(Access(**arguments.pop("access"))) if "access" in arguments else Files()
    _pulse["reading"] = True
    try:
        with storage.open(location) as file:
            _pulse["reading"] = False
            answer: Message = _READERS[name](cast(BinaryIO, _WatchedFile(file)), **arguments)
            return answer
    except VidannError:
        raise
    except OSError as error:
        raise unavailable(location, error) from error
    except Exception as error:
        raise UnreadableVideo(f"decoding failed ({error!r}). Check that it plays, and re-encode it.") from error


def main() -> None:
    serve(_answer, _pulse)
