"""Groups: videos that are not independent of each other, such as a channel's."""

from hashlib import blake2b


def group_number(group: str, video_id: str) -> int:
    """A fixed, non-negative 63-bit number for a video's group. A video with no group is its own."""
    name = f"group:{group}" if group else f"video:{video_id}"
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest()) >> 1
