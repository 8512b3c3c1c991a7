"""How large and how long a video may be."""

from vidann.core.errors import UnreadableVideo

MAX_PIXELS = 2**27  # 134 megapixels: four 8K frames, and more than a phone's largest usual photograph
MAX_HOURS = 48  # longer than any real upload; it bounds the outputs that grow with length
MAX_SECONDS = MAX_HOURS * 3600

PIXEL_LIMIT = f"the limit of {MAX_PIXELS // 10**6} megapixels a frame"


def too_large() -> UnreadableVideo:
    return UnreadableVideo(f"its pictures are past {PIXEL_LIMIT}. Scale it down.")


def too_long() -> UnreadableVideo:
    return UnreadableVideo(f"its timestamps run past the limit of {MAX_HOURS} hours. Split or remux it.")
