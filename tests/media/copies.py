"""The same pictures, stored in the ways that cameras and editors store them."""

from fractions import Fraction

import av
import cv2
import numpy as np

from tests.media.clips import encode
from vidann.media.hdr import PQ

LIMITED, FULL = 1, 2
BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])


def with_bars(picture, top, left):
    return np.pad(picture, ((top, top), (left, left), (0, 0)))


def turned(pictures, turns, **options):
    sideways = [np.rot90(picture, -turns) for picture in pictures]
    return encode(sideways, setup=lambda _, track: track.set_display_rotation(90 * turns), **options)


def with_wide_pixels(pictures, **options):
    narrow = [cv2.resize(picture, None, fx=0.5, fy=1, interpolation=cv2.INTER_AREA) for picture in pictures]
    return _tagged(narrow, {"sample_aspect_ratio": Fraction(2)}, options)


def in_range(pictures, colour_range, matrix, **options):
    frames = [av.VideoFrame.from_ndarray(picture.copy()) for picture in pictures]
    frames = [frame.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=colour_range) for frame in frames]
    return _tagged(frames, {"color_range": colour_range, "colorspace": {"ITU601": 6, "ITU709": 1}[matrix]}, options)


def hdr(pictures, curve, **options):
    def frame_of(picture):
        nits = 203 * (picture / 255) ** 2.4 @ BT709_TO_BT2020.T
        signal = _pq_signal(nits) if curve == PQ else _hlg_signal(nits + 1e-9)
        frame = av.VideoFrame.from_ndarray((65535 * signal).astype(np.uint16), "rgb48le")
        return frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range=LIMITED)

    tags = {"pix_fmt": "yuv420p10le", "color_range": LIMITED, "colorspace": 9, "color_primaries": 9, "color_trc": curve}
    return _tagged(list(map(frame_of, pictures)), tags, options)


def _tagged(frames, tags, options):
    def setup(_, track):
        for name, value in tags.items():
            setattr(track.codec_context, name, value)

    return encode(frames, setup=setup, **options)


def _pq_signal(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def _hlg_signal(nits):
    light = nits / 1000 * (nits / 1000 @ [0.2627, 0.6780, 0.0593])[..., None] ** (-0.2 / 1.2)
    logarithmic = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-6)) + 0.55991073
    return np.where(light <= 1 / 12, np.sqrt(3 * light), logarithmic)
