"""Synthetic pictures, and real encodings of them."""

import io
import tempfile
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from vidann.media.shots import find_shots

WIDTH, HEIGHT, RATE = 192, 108, 25


def scene(seed, width=WIDTH, height=HEIGHT):
    """Coloured clouds with some shapes on them, different for each seed."""
    random = np.random.default_rng(seed)
    picture = np.full((height, width, 3), random.uniform(80, 170, 3), np.float32)
    for cells, strength in ((3, 30), (8, 20), (30, 8)):
        noise = random.normal(0, strength, (cells, cells * width // height, 1)) + random.normal(0, 8, (cells, 1, 3))
        picture += cv2.resize(noise.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    for _ in range(8):
        centre = int(random.integers(width)), int(random.integers(height))
        cv2.circle(picture, centre, int(random.integers(4, height // 5)), random.uniform(40, 220, 3).tolist(), -1)
    return np.clip(cv2.GaussianBlur(picture, (0, 0), 1), 35, 225).astype(np.uint8)


def pan(seed, frames, speed=1):
    wide = scene(seed, WIDTH + frames * speed)
    return [wide[:, step * speed : step * speed + WIDTH] for step in range(frames)]


def mix(old, new, share):
    return (np.multiply(old, 1 - share) + np.multiply(new, share)).astype(np.uint8)


def dissolved(old, new, frames):
    middle = [mix(old[step - frames], new[step], (step + 1) / (frames + 1)) for step in range(frames)]
    return [*old[:-frames], *middle, *new[frames:]]


def faded_in(pictures, frames):
    return [mix(0, picture, min(step / frames, 1)) for step, picture in enumerate(pictures)]


def faded_out(pictures, frames):
    return faded_in(pictures[::-1], frames)[::-1]


def encode(pictures, *, rate=RATE, ticks=None, format="mp4", codec="libx264", options=None, muxing=None, setup=None):
    """`ticks` are timestamps in frames. `setup(container, track)` runs before anything is written."""
    frames = [p if isinstance(p, av.VideoFrame) else av.VideoFrame.from_ndarray(p.copy()) for p in pictures]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clip")
        with av.open(path, "w", format=format, container_options=muxing) as container:
            track = container.add_stream(codec, rate, options or ({"preset": "fast"} if codec == "libx264" else {}))
            track.width, track.height, track.thread_count = frames[0].width, frames[0].height, 1
            if setup:
                setup(container, track)
            for frame, tick in zip(frames, ticks or range(len(frames)), strict=True):
                frame.pts, frame.time_base = tick, 1 / Fraction(rate)
                container.mux(track.encode(frame))
            container.mux(track.encode())
        return path.read_bytes()


def photograph(picture, extension=".jpg", orientation=None):
    data = cv2.imencode(extension, picture[..., ::-1])[1].tobytes()
    if orientation:
        exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0" + bytes([orientation]) + bytes(6)
        data = data[:2] + b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif + data[2:]
    return data


def add_sound(container, seconds, codec="aac"):
    track = container.add_stream(codec, 16_000, layout="mono")
    silence = av.AudioFrame.from_ndarray(np.zeros((1, 16_000 * seconds), np.float32), "fltp", "mono")
    silence.sample_rate, silence.pts = 16_000, 0
    return track, silence


def song_with_cover_art():
    output = io.BytesIO()
    with av.open(output, "w", format="flac") as container:
        sound, silence = add_sound(container, 1, "flac")
        cover = container.add_stream("png")
        cover.width, cover.height, cover.pix_fmt = WIDTH, HEIGHT, "rgb24"
        cover.disposition = av.stream.Disposition.attached_pic
        container.mux([*cover.encode(av.VideoFrame.from_ndarray(scene(1))), *cover.encode()])
        container.mux([*sound.encode(silence), *sound.encode()])
    return output.getvalue()


def shots_of(data, **options):
    return find_shots(io.BytesIO(data), on_progress=lambda: None, **options)


def boundaries(data, rate=RATE):
    """In frames."""
    return [round(start * rate) for start, _ in shots_of(data).spans[1:]]
