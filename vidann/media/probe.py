"""Tells videos from other files by their content."""

from itertools import islice
from typing import BinaryIO

import av

from vidann.core.errors import UnreadableVideo
from vidann.media.container import open_video


def holds_video(stream: BinaryIO) -> bool:
    """Whether FFmpeg finds moving pictures: not a still, audio, text or a playlist. It reads only the start."""
    try:
        with open_video(stream) as (container, track):
            # A photograph may carry a preview or a depth map, which FFmpeg counts as a second frame.
            if container.format.name.endswith("_pipe") or not track.width:
                return False
            packets = (packet for packet in container.demux(track) if packet.size)
            return len(list(islice(packets, 2))) == 2
    except (UnreadableVideo, av.FFmpegError):
        return False
