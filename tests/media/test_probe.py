import io

import pytest

from tests.media.clips import encode, pan, photograph, scene, song_with_cover_art
from vidann.media.probe import holds_video


def gif(frames):
    return encode(pan(1, frames), format="gif", codec="gif", setup=lambda _, track: setattr(track, "pix_fmt", "rgb8"))


FILES = {
    "mp4": (encode(pan(1, 5)), True),
    "raw H.264": (encode(pan(1, 5), format="h264"), True),
    "animated GIF": (gif(5), True),
    "still GIF": (gif(1), False),
    "JPEG with a preview": (photograph(scene(1)) + photograph(scene(2)), False),
    "PNG": (photograph(scene(1), ".png"), False),
    "song with cover art": (song_with_cover_art(), False),
    "text": (b"Notes on the shoot\n" * 500, False),
    "subtitles": (b"1\n00:00:01,000 --> 00:00:02,000\nHello\n\n", False),
    "playlist": (b"ffconcat version 1.0\nfile part.ts\n", False),
    "empty": (b"", False),
}


@pytest.mark.parametrize("name", FILES)
def test_only_moving_pictures_count(name):
    data, expected = FILES[name]
    assert holds_video(io.BytesIO(data)) is expected
