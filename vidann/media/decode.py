"""One streaming pass over a video's frames, which uses whatever decodes and notes what did not."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import BinaryIO, cast

import av
from av.container import InputContainer

from vidann.core.errors import UnreadableVideo
from vidann.media import limits
from vidann.media.clock import Clock
from vidann.media.container import fewest_moving_frames, open_video, packets_of, tags_of
from vidann.media.skipping import FrameSkipper

_USUAL_FRAME_RATE = 25  # for streams that state none
# Deblocking is a fifth of the decoding time. From this size up, scaling down hides the blocks that it would smooth.
_MIN_PIXELS_WITHOUT_DEBLOCKING = 900_000
_MAX_OVERSIZED_IN_A_ROW = 3  # a damaged frame, too, can claim to be huge
_MAX_MISSING_SECONDS = 1.0  # headers round, and the last frame lasts a while
_WILD_SECONDS = 24 * 3600  # a header that promises more is likelier wrong than the file is cut off
_BROADCAST_FORMATS = frozenset({"mpeg", "mpegts", "mpegvideo"})  # they can be joined end to end, clocks and all
_HEADERLESS_FORMATS = _BROADCAST_FORMATS | {"gif"}  # their stated length is FFmpeg's own estimate


@contextmanager
def decode(stream: BinaryIO, *, on_progress: Callable[[], None], threads: int = 1) -> Iterator["OpenVideo"]:
    with open_video(stream) as (container, track):
        if _promised_seconds(container) > limits.MAX_SECONDS and _runs_past_the_limit(stream):
            raise limits.too_long()
        yield OpenVideo(container, track, on_progress, threads)


def _promised_seconds(container: InputContainer) -> float:
    return 0 if container.format.name in _HEADERLESS_FORMATS else (container.duration or 0) / av.time_base


def _runs_past_the_limit(stream: BinaryIO) -> bool:
    """Looks ahead, since a header may be wrong and decoding that far would take hours."""
    with open_video(stream) as (container, track), suppress(av.FFmpegError):
        limit = (track.start_time or 0) + int(limits.MAX_SECONDS / float(track.time_base or 1))
        container.seek(limit, stream=track)
        return any(packet.stream_index == track.index and (packet.pts or 0) > limit for packet in packets_of(container))
    return False


class OpenVideo:
    """`duration` and `warning` are final once `frames` is exhausted."""

    def __init__(
        self, container: InputContainer, track: av.VideoStream, on_progress: Callable[[], None], threads: int
    ) -> None:
        self._container = container
        self._track = track
        self._on_progress = on_progress
        self._time_base = float(track.time_base or 0)
        self._started = False
        self._damaged = 0
        self._oversized = 0
        self._read_until = 0.0
        self._stopped_early = False
        self.duration = 0.0
        self.pixel_aspect = float(track.sample_aspect_ratio or 1)
        self.tags = tags_of(container)

        self._codec = codec = track.codec_context
        codec.thread_count = threads
        codec.thread_type = "AUTO"
        codec.options = {"max_pixels": str(limits.MAX_PIXELS)}
        if codec.name in ("h264", "hevc") and codec.width * codec.height >= _MIN_PIXELS_WITHOUT_DEBLOCKING:
            codec.options["skip_loop_filter"] = "all"

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Frames with their times, which rise strictly. Calm stretches come with some frames left out."""
        format_name = self._container.format.name
        frame_seconds = 1 / float(self._track.guessed_rate or _USUAL_FRAME_RATE)
        clock = Clock(self._time_base, frame_seconds, may_restart=format_name in _BROADCAST_FORMATS)
        for frame in self._decoded():
            # AVI stores no display times, so its B-frames carry shuffled ones.
            time = clock.time(frame.dts if format_name == "avi" else frame.pts)
            if time > limits.MAX_SECONDS:
                raise limits.too_long()
            if time > self.duration or not self._started:
                self._started, self.duration = True, time
                yield time, frame
        if not self._started:
            raise UnreadableVideo(
                f"none of its frames decodes: it is damaged, encrypted, or past {limits.PIXEL_LIMIT}. "
                "Check that it plays, and convert it to H.264."
            )

    @property
    def warning(self) -> str:
        promised, read = _promised_seconds(self._container), max(self._read_until, self.duration)
        if self._stopped_early or read + _MAX_MISSING_SECONDS < promised <= _WILD_SECONDS:
            return f"the file is cut off or damaged: only its first {self.duration:.1f} s were decoded"
        if self._damaged:
            return f"the file is damaged in {self._damaged} place(s); what decodes was used"
        return ""

    def _decoded(self) -> Iterator[av.VideoFrame]:
        skipper = FrameSkipper(self._time_base)
        packets, needed = self._packets(), fewest_moving_frames(self._container)
        first = list(islice(packets, needed))
        for packet in chain(first if len(first) == needed else first[:1], packets):
            self._codec.skip_frame = "NONREF" if skipper.may_skip(packet) else "DEFAULT"
            yield from self._decode(packet)
        yield from self._decode(None)

    def _decode(self, packet: "av.Packet[av.VideoStream] | None") -> list[av.VideoFrame]:
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError as error:
            if self._has_refused_a_size():
                self._oversized += 1
                if self._oversized > _MAX_OVERSIZED_IN_A_ROW:
                    raise limits.too_large() from error
            elif isinstance(error, MemoryError):  # Passing over it would store a part of a sound file.
                raise
            self._damaged += 1
            return []
        if frames:
            self._oversized = 0
        self._damaged += bool(packet and packet.is_corrupt) or any(frame.is_corrupt for frame in frames)
        return frames

    def _has_refused_a_size(self) -> bool:
        """FFmpeg has no error code for it. Some decoders keep the size that they refuse, and the others reset it."""
        pixels = self._codec.width * self._codec.height
        return pixels > limits.MAX_PIXELS or (self._started and not pixels)

    def _packets(self) -> Iterator["av.Packet[av.VideoStream]"]:
        """Audio is read too: it shows progress, and may rightly outlast the pictures."""
        time_bases = {track.index: float(track.time_base or 0) for track in self._container.streams}
        try:
            for packet in packets_of(self._container):
                self._on_progress()
                if packet.pts is not None:
                    end = (packet.pts + (packet.duration or 0)) * time_bases.get(packet.stream_index, 0)
                    self._read_until = max(self._read_until, end)
                if packet.size and packet.stream_index == self._track.index:
                    yield cast("av.Packet[av.VideoStream]", packet)
        except av.FFmpegError:
            self._stopped_early = True
