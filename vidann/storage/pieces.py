"""A video's features as the three pieces that a pack holds, and back."""

from typing import TYPE_CHECKING

import numpy as np

from vidann.core.arrays import Arrays
from vidann.core.features import Rows, VideoFeatures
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
    return {
        # Half precision is far finer than the index's codes, and halves what a rebuild reads.
        "rows": codec.encode({"shots": rows.shots, "spans": rows.spans, "vectors": rows.vectors.astype(np.float16)}),
        "fingerprints": codec.encode({"times": features.fingerprint_times, "codes": features.fingerprints}),
        "thumbnails": codec.encode(pictures),
    }


def rows_from(piece: bytes) -> Rows:
    arrays = codec.decode(piece)
    return Rows(arrays["shots"], arrays["spans"], arrays["vectors"].astype(np.float32))
