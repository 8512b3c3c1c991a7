"""Chooses the frames that need not be decoded, from the packets alone.

Decoding is nearly all the cost of finding shots. About half the frames of usual footage are B-frames that no
other frame refers to, so leaving them out changes no other picture. They are sent after the anchor (the I- or
P-frame) that follows them on screen, and a cut among them makes that anchor large: those are all decoded.
"""

import av

_MAX_FRAME_SECONDS = 1 / 14  # at a lower frame rate, every frame counts
_MAX_RUN_FRAMES = 3.5  # three frames in a row at most; the half allows for rounded timestamps
_LARGE_ANCHOR = 2.0  # times the usual size
_SIZE_MEMORY = 0.8  # the share of the usual size that outlasts each new anchor


class FrameSkipper:
    def __init__(self, time_base: float) -> None:
        self._time_base = time_base
        self._anchor: int | None = None
        self._kept = 0  # the latest timestamp before the anchor that is sure to be decoded
        self._usual_size = 0.0
        self._calm = False

    def may_skip(self, packet: "av.Packet[av.VideoStream]") -> bool:
        """Whether the decoder may drop this packet, provided that no frame refers to it. Call in decoding order."""
        if packet.pts is None or not packet.duration:
            return False
        if self._anchor is None or packet.is_keyframe or packet.pts > self._anchor:
            self._kept = packet.pts if self._anchor is None else self._anchor
            self._anchor = packet.pts
            large = packet.size > _LARGE_ANCHOR * self._usual_size
            self._calm = not (large or packet.is_keyframe or packet.is_discard)
            if not packet.is_keyframe:
                self._usual_size += (1 - _SIZE_MEMORY) * (packet.size - self._usual_size)
            return False
        if not self._calm or packet.duration * self._time_base > _MAX_FRAME_SECONDS:
            return False
        if abs(packet.pts - self._kept) > _MAX_RUN_FRAMES * packet.duration:
            self._kept = packet.pts
            return False
        return True
