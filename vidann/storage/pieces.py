"""A video's features as the three pieces that a pack holds, and back."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Arrays
from vidann.core.features import Rows, VideoFeatures
from vidann.core.keyframes import Keyframes
from vidann.storage import codec

if TYPE_CHECKING:  # The decoder's process encodes pieces, and should not pay for importing SQLAlchemy.
    from vidann.storage.packs import Pieces


def to_pieces(features: VideoFeatures) -> "Pieces":
    rows = features.rows
    pictures: Arrays = {
        "shots": features.shots,
        "edges": np.cumsum([0, *map(len, features.thumbnails)], dtype=np.int64),
        "jpegs": np.frombuffer(b"".join(features.thumbnails), np.uint8),
    }
    # Half precision is far finer than the index's codes, and halves what a rebuild reads.
    vectors = rows.vectors.astype(np.float16)
    return {
        "rows": codec.encode({"shots": features.shots, "owners": rows.shots, "spans": rows.spans, "vectors": vectors}),
        "fingerprints": codec.encode({"times": features.fingerprint_times, "codes": features.fingerprints}),
        "thumbnails": codec.encode(pictures),
    }


def rows_from(piece: bytes) -> Rows:
    rows = stored_rows(piece)
    return Rows(rows.shots, rows.spans, rows.vectors.astype(np.float32))


def stored_rows(piece: bytes) -> Rows:
    """With the vectors still in half precision, for a reader that widens only some, or only briefly."""
    arrays = codec.decode(piece)
    return Rows(arrays["owners"], arrays["spans"], arrays["vectors"])


def shots_from(piece: bytes) -> NDArray[np.float64]:
    """The rows' piece and the thumbnails' both have them, so that a reader of one need not fetch the other."""
    return codec.decode(piece)["shots"]


def thumbnails_from(piece: bytes) -> list[bytes]:
    """A JPEG for each shot."""
    arrays = codec.decode(piece)
    return [arrays["jpegs"][start:end].tobytes() for start, end in pairwise(arrays["edges"])]


def fingerprints_from(piece: bytes) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
    """Times, and a code for each."""
    arrays = codec.decode(piece)
    return arrays["times"], arrays["codes"]


def keyframe_pieces(keyframes: Keyframes) -> "Pieces":
    """They take the place of rows. The video's fingerprints and thumbnails are stored with its vectors."""
    arrays: Arrays = {
        "times": keyframes.times,
        "words": keyframes.words,
        "colour_texture": keyframes.colour_texture.astype(np.float16),
        "motion": keyframes.motion.astype(np.float16),
    }
    return {"rows": codec.encode(arrays), "fingerprints": b"", "thumbnails": b""}


def keyframes_from(piece: bytes) -> Keyframes:
    arrays = codec.decode(piece)
    colour_texture, motion = (arrays[name].astype(np.float32) for name in ("colour_texture", "motion"))
    return Keyframes(arrays["times"], arrays["words"], colour_texture, motion)
