"""What runs inside the decoder's process, the only one that gives users' files to FFmpeg."""

import io
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import closing
from functools import cache, lru_cache
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from vidann.core.errors import InputError, UnreadableVideo, VidannError
from vidann.features.encoders import Encoder, ModelPlaces, load_encoder
from vidann.processes.channel import Message
from vidann.processes.pulse import PULSE, WatchedFile, reading, step
from vidann.processes.serve import serve
from vidann.sources import Files, content_hash
from vidann.storage.s3 import Access

if TYPE_CHECKING:
    from vidann.features.keyframes.codebook import Codebook
    from vidann.storage.packs import Pieces


@cache
def _files(access: Access) -> Files:
    from vidann.sources.buckets import Buckets

    return Files({"s3": Buckets(access)})


@lru_cache(maxsize=2)
def _encoder(name: str, threads: int, cache: str, weights: str | None) -> Encoder:
    return load_encoder(name, threads, ModelPlaces(Path(cache), Path(weights) if weights else None))


def _photo() -> BinaryIO:
    return cast(BinaryIO, (files("vidann.demo") / "photos" / "cell.jpg").open("rb"))


@cache
def _try_decoding() -> None:
    """A broken installation must fail here, or it would have every video set aside."""
    from vidann.media.shots import find_shots

    with _photo() as picture:
        find_shots(picture, on_progress=step)


@cache
def _try_keyframes() -> None:
    from vidann.features.keyframes.sift import WIDTH

    with _photo() as picture:
        keyframes(picture, b64encode(bytes(WIDTH)).decode(), threads=1)


@lru_cache(maxsize=2)
def _codebook(words: str) -> "Codebook":
    from vidann.features.keyframes.codebook import Codebook, descriptors_from

    return Codebook(descriptors_from(b64decode(words)))


def prepare(encoder: str | None, threads: int, places: Sequence[str | None], keyframes: bool) -> Message:
    _try_decoding()
    if keyframes:
        _try_keyframes()
    if encoder:
        import_module("vidann.features.extract")
        _encoder(encoder, threads, *places)
    return Message({})


def holds_video(stream: BinaryIO) -> Message:
    from vidann.media import probe

    return Message({"video": probe.holds_video(stream)})


def shots(stream: BinaryIO, threads: int) -> Message:
    from vidann.media.shots import find_shots

    found = find_shots(stream, on_progress=step, threads=threads)
    return Message({"duration": found.duration, "spans": found.spans, "warning": found.warning})


def extract(stream: BinaryIO, encoder: str, threads: int, places: Sequence[str | None]) -> Message:
    from vidann.features.extract import extract_features
    from vidann.storage.pieces import to_pieces

    found = extract_features(stream, _encoder(encoder, threads, *places), on_progress=step, threads=threads)
    counts = {"duration": found.duration, "shot_count": len(found.shots), "row_count": len(found.rows)}
    return _extraction(
        stream, to_pieces(found), **counts, warning=found.warning, container_tags={**found.container_tags}
    )


def keyframes(stream: BinaryIO, words: str, threads: int) -> Message:
    from vidann.features.keyframes.extract import extract_keyframes
    from vidann.storage.pieces import keyframe_pieces

    found = extract_keyframes(stream, _codebook(words), on_progress=step, threads=threads)
    counts = {"duration": found.duration, "shot_count": len(found.shots), "row_count": len(found.keyframes)}
    return _extraction(stream, keyframe_pieces(found.keyframes), **counts, warning=found.warning, container_tags={})


def patches(stream: BinaryIO, content: str, count: int) -> Message:
    from vidann.features.keyframes.extract import sample_patches

    found = sample_patches(stream, count, on_progress=step)
    if _content(stream) != content:
        raise InputError("it has changed since it was ingested. Ingest it again.")
    return Message({}, [found.tobytes()])


def _extraction(stream: BinaryIO, pieces: "Pieces", **body: object) -> Message:
    return Message({"content": _content(stream), "sections": list(pieces), **body}, list(pieces.values()))


def _content(stream: BinaryIO) -> str:
    return content_hash(stream, stream.seek(0, io.SEEK_END))


_READERS: dict[str, Any] = {reader.__name__: reader for reader in (holds_video, shots, extract, keyframes, patches)}


def _answer(name: str, arguments: dict[str, Any]) -> Message:
    if name == "prepare":
        return prepare(**arguments)
    location = arguments.pop("location")
    storage = _files(Access(**arguments.pop("access"))) if "access" in arguments else Files()
    with reading(location):
        file = storage.open(location)
    with closing(WatchedFile(file, location)) as stream:
        try:
            answer: Message = _READERS[name](stream, **arguments)
        except VidannError:
            raise
        except Exception as error:
            raise UnreadableVideo(f"decoding failed ({error!r}). Check that it plays, and re-encode it.") from error
    return answer


def main() -> None:
    serve(_answer, PULSE)
