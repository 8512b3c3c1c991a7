"""Tells videos from other files by their content."""

from itertools import islice
from typing import BinaryIO

import av

from vidann.core.errors import UnreadableVideo
from vidann.media.container import fewest_moving_frames, open_video, packets_of


def holds_video(stream: BinaryIO) -> bool:
    """Whether FFmpeg finds moving pictures: not a still, audio, text or a playlist. It reads only the start."""
    try:
        with open_video(stream) as (container, track):
            needed = fewest_moving_frames(container)
            packets = (packet for packet in packets_of(container) if packet.size and packet.stream_index == track.index)
            return track.codec_context.width > 0 and len(list(islice(packets, needed))) == needed
    except (UnreadableVideo, av.FFmpegError):
        return False
