"""The sampled hash by which a moved file is recognised."""

from hashlib import sha256
from typing import BinaryIO

from vidann.core.uploads import WHOLE_HASH_BYTES

# Few and large, because each read of an object in a bucket is a request. Stored hashes depend on both numbers.
SAMPLES = 5
SAMPLE_BYTES = WHOLE_HASH_BYTES // SAMPLES


def content_hash(stream: BinaryIO, size: int) -> str:
    """Hash the size with all of a small file, or with evenly spread samples of a large one, both ends included."""
    if size <= WHOLE_HASH_BYTES:
        spans = [(0, size)]
    else:
        spans = [(number * (size - SAMPLE_BYTES) // (SAMPLES - 1), SAMPLE_BYTES) for number in range(SAMPLES)]
    digest = sha256(size.to_bytes(8))
    for start, left in spans:
        stream.seek(start)
        while left and (block := stream.read(left)):
            digest.update(block)
            left -= len(block)
    return digest.hexdigest()[:32]
