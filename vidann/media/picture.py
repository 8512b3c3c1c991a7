"""A decoded frame as a viewer sees it: upright, with square pixels, in SDR RGB, and without black bars."""

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from vidann.media import hdr

Picture = NDArray[np.uint8]  # (height, width, 3) RGB

_LONG_SIDE = 640  # leaves an encoder about its 224 pixels even when a portrait video stands between bars
_BLACK = 26  # bars are lifted this far by a wrong range flag and compression noise
_MAX_BAR = 0.36  # of the side; a portrait video in a wide frame has bars of 0.34
_MIN_LIT_EDGE = 0.4  # a bar ends in a straight edge; a night sky or a title on black does not
_MAX_SPECKS = 0.02  # of a bar's line: noise, or a small logo
_KNOWN_MATRICES = frozenset({0, 1, 2, 4, 5, 6, 7, 9})


def source_matrix(frame: av.VideoFrame) -> Colorspace | None:
    """The scaler refuses matrices that it does not know, so such frames are read as FFmpeg's default."""
    return None if frame.colorspace in _KNOWN_MATRICES else Colorspace.DEFAULT


class PictureMaker:
    """For the frames of one video, in order."""

    def __init__(self, pixel_aspect: float) -> None:
        self._pixel_aspect = pixel_aspect
        self._reformatter = VideoReformatter()
        self._orientation: NDArray[np.int32] | None = None
        self._bars = (0, 0)

    def picture(self, frame: av.VideoFrame) -> Picture:
        if self._orientation is None:
            self._orientation = _orientation(frame)
        return _upright(self._without_bars(self._rgb(frame)), self._orientation)

    def _rgb(self, frame: av.VideoFrame) -> Picture:
        width, height = frame.width * self._pixel_aspect, frame.height
        scale = min(1.0, _LONG_SIDE / max(width, height))
        is_hdr = frame.color_trc in (hdr.PQ, hdr.HLG)
        pixels = self._reformatter.reformat(
            frame,
            max(2, round(width * scale / 2) * 2),
            max(2, round(height * scale / 2) * 2),
            "rgb48le" if is_hdr else "rgb24",
            src_colorspace=source_matrix(frame),
            interpolation=Interpolation.AREA,
            threads=1,
        ).to_ndarray()
        if is_hdr:
            wide_gamut = frame.color_primaries != ColorPrimaries.BT709
            return hdr.to_sdr(np.asarray(pixels, np.uint16), frame.color_trc, wide_gamut=wide_gamut)
        return np.asarray(pixels, np.uint8)

    def _without_bars(self, picture: Picture) -> Picture:
        height, width, _ = picture.shape
        top = _bar(picture, self._bars[0])
        left = _bar(picture[top : height - top].swapaxes(0, 1), self._bars[1])
        if left:  # beside bars, the picture's edge fills less of a line
            top = _bar(picture[:, left : width - left], self._bars[0])
        self._bars = (top, left)
        return picture[top : height - top, left : width - left]


def _bar(picture: Picture, previous: int) -> int:
    """How many lines to drop at each end. Bars come in equal pairs; a dark scene keeps those found before it."""
    if _lit_shares(picture[[0, -1]]).max() > _MAX_SPECKS:
        return 0
    shares = _lit_shares(picture)
    shares = np.maximum(shares, shares[::-1])[: int(len(shares) * _MAX_BAR) + 1]
    picture_lines = np.flatnonzero(shares > _MAX_SPECKS)
    dark = int(picture_lines[0]) if len(picture_lines) else len(shares) - 1
    if shares[dark : dark + 3].max() >= _MIN_LIT_EDGE:
        return dark
    return previous if previous <= dark else 0


def _lit_shares(lines: Picture) -> NDArray[np.float64]:
    return np.asarray((np.maximum(np.maximum(lines[..., 0], lines[..., 1]), lines[..., 2]) > _BLACK).mean(axis=1))


def _orientation(frame: av.VideoFrame) -> NDArray[np.int32]:
    """The 2x2 part of the display matrix, where FFmpeg puts both a rotation flag and a photograph's EXIF."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return np.eye(2, dtype=np.int32)
    return np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]


def _upright(picture: Picture, orientation: NDArray[np.int32]) -> Picture:
    (across, into_down), (into_across, down) = orientation.tolist()
    if abs(into_down) > abs(across):
        picture, across, down = picture.transpose(1, 0, 2), into_across, into_down
    return np.ascontiguousarray(picture[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1])
