"""One streaming pass over a video's frames, which uses whatever decodes and notes what did not."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import BinaryIO, cast

import av
from av.container import InputContainer

from vidann.core.errors import UnreadableVideo
from vidann.media.clock import Clock
from vidann.media.container import MAX_PIXELS, fewest_moving_frames, open_video
from vidann.media.skipping import FrameSkipper

MAX_HOURS = 48  # longer than any real upload; it bounds the outputs that grow with length
_USUAL_FRAME_RATE = 25  # for streams that state none
# Deblocking is a fifth of the decoding time. From this size up, scaling down hides the blocks that it would smooth.
_MIN_PIXELS_WITHOUT_DEBLOCKING = 900_000
_MAX_MISSING_SECONDS = 1.0  # headers round, and the last frame lasts a while
_WILD_SECONDS = 24 * 3600  # a header that promises more is likelier wrong than the file is cut off
_BROADCAST_FORMATS = frozenset({"mpeg", "mpegts", "mpegvideo"})  # they can be joined end to end, clocks and all
_HEADERLESS_FORMATS = _BROADCAST_FORMATS | {"gif"}  # their stated length is FFmpeg's own estimate


@contextmanager
def decode(stream: BinaryIO, *, on_progress: Callable[[], None], threads: int = 1) -> Iterator["Decoder"]:
    with open_video(stream) as (container, track):
        yield Decoder(container, track, on_progress, threads)


class Decoder:
    """`duration` and `warning` are final once `frames` is exhausted."""

    def __init__(
        self, container: InputContainer, track: av.VideoStream, on_progress: Callable[[], None], threads: int
    ) -> None:
        self._container = container
        self._track = track
        self._on_progress = on_progress
        self._time_base = float(track.time_base or 0)
        self._damaged = 0
        self._read_until = 0.0
        self._stopped_early = False
        self.duration = 0.0
        self.pixel_aspect = float(track.sample_aspect_ratio or 1)
        self.tags = {key.lower(): value for key, value in container.metadata.items()}

        self._codec = track.codec_context
        self._codec.thread_count = threads
        self._codec.thread_type = "AUTO"
        self._codec.options = {"max_pixels": str(MAX_PIXELS)}
        if self._codec.name in ("h264", "hevc") and track.width * track.height >= _MIN_PIXELS_WITHOUT_DEBLOCKING:
            self._codec.options["skip_loop_filter"] = "all"

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Frames with their times, which rise strictly. Calm stretches come with some frames left out."""
        container = self._container
        clock = Clock(
            self._time_base,
            1 / float(self._track.guessed_rate or _USUAL_FRAME_RATE),
            may_restart=container.format.name in _BROADCAST_FORMATS,
        )
        # AVI stores no display times, so its B-frames carry shuffled ones.
        by_decoding_time = container.format.name == "avi"
        started = False
        for frame in self._decoded():
            time = clock.time(frame.dts if by_decoding_time else frame.pts)
            if time > MAX_HOURS * 3600:
                raise UnreadableVideo(f"its timestamps run past the limit of {MAX_HOURS} hours. Split or remux it.")
            if time > self.duration or not started:
                started, self.duration = True, time
                yield time, frame
        if not started:
            raise UnreadableVideo(
                f"none of its frames decodes: it is damaged, encrypted, or past the limit of {MAX_PIXELS // 10**6} "
                "megapixels a frame. Check that it plays, and convert it to H.264."
            )

    @property
    def warning(self) -> str:
        if self._stopped_early or self._ends_before_its_header_says():
            return f"the file is cut off or damaged: only its first {self.duration:.1f} s were decoded"
        if self._damaged:
            return f"the file is damaged in {self._damaged} place(s); what decodes was used"
        return ""

    def _ends_before_its_header_says(self) -> bool:
        promised = (self._container.duration or 0) / av.time_base
        if self._container.format.name in _HEADERLESS_FORMATS or promised > _WILD_SECONDS:
            return False
        return promised - max(self._read_until, self.duration) > _MAX_MISSING_SECONDS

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
        except MemoryError:  # not the file's fault, so not to be passed over as damage
            raise
        except av.FFmpegError:
            self._damaged += 1
            return []
        self._damaged += bool(packet and packet.is_corrupt) or any(frame.is_corrupt for frame in frames)
        return frames

    def _packets(self) -> Iterator["av.Packet[av.VideoStream]"]:
        """Audio is read too: it shows progress, and may rightly outlast the pictures."""
        time_bases = {track.index: float(track.time_base or 0) for track in self._container.streams}
        try:
            for packet in self._container.demux():
                self._on_progress()
                if packet.pts is not None:
                    end = (packet.pts + (packet.duration or 0)) * time_bases.get(packet.stream_index, 0)
                    self._read_until = max(self._read_until, end)
                if packet.size and packet.stream_index == self._track.index:
                    yield cast("av.Packet[av.VideoStream]", packet)
        except av.FFmpegError:
            self._stopped_early = True
