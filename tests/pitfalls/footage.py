"""The demo's clips, taken apart and put together again."""

import av

from tests.media.clips import encode
from vidann.demo.clips import FRAME_RATE


def pictures_in(path):
    with av.open(path) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def save(path, pictures, **options):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode(pictures, rate=FRAME_RATE, **options))
    return path


def scores(tags):
    return {tag.tag.lower(): tag.score for tag in tags}
