"""WebVTT: a cue for each stretch in which a tag or a concept is seen."""

from html import escape

from vidann.storage.status import VideoState

SHORTEST_CUE_MS = 1


def webvtt(video: VideoState) -> str:
    """A tag that rests on no seconds, such as an accepted one, lasts the whole video."""
    whole = () if video.duration is None else ((0.0, video.duration),)
    cues = {
        *((*span, one.tag) for one in video.tags for span in one.evidence.seconds or whole),
        *((*span, tag) for tag in video.accepted for span in whole),
        *((hit.start, hit.end, hit.concept) for hit in video.concepts),
    }
    blocks = (_cue(round(start * 1000), round(end * 1000), text) for start, end, text in sorted(cues))
    return "\n\n".join(["WEBVTT", *blocks]) + "\n"


def _cue(start: int, end: int, text: str) -> str:
    return (
        f"{_time(start)} --> {_time(max(end, start + SHORTEST_CUE_MS))}\n{escape(' '.join(text.split()), quote=False)}"
    )


def _time(milliseconds: int) -> str:
    seconds = milliseconds // 1000
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds % 1000:03}"
