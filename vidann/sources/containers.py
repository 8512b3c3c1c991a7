"""Metadata from a container's own tags, for a video that has no sidecar."""

import re
from collections.abc import Mapping

from vidann.core.uploads import Metadata
from vidann.sources.limits import MAX_DESCRIPTION, MAX_NAME, MAX_TAG, MAX_TAGS
from vidann.sources.tags import split_tags
from vidann.sources.values import clean

_APPLE = "com.apple.quicktime."
_TITLE = ("title", f"{_APPLE}title", f"{_APPLE}displayname")
_DESCRIPTION = (
    *("synopsis", "description", f"{_APPLE}description", "summary", "wm/subtitledescription"),
    *("comment", "comments", f"{_APPLE}comment"),
)
# Windows Explorer keeps its Tags in WM/Category, and AVI keeps keywords in IKEY.
_KEYWORDS = ("keywords", f"{_APPLE}keywords", "wm/category", "wm/keywords", "ikey", "tags")
_GENRE = ("genre", f"{_APPLE}genre", "wm/genre")

# What encoders, editors and cameras write by themselves. Learning from it would link videos by their tools.
_BOILERPLATE = re.compile(
    r"""
      (this\ video\ (was\ )?)?(created|made|encoded|recorded|produced|converted|generated|processed|captured|muxed)
        \ (with|by|using)\ .{0,40}?
        (\d\.\d|https?:|\.com|ffmpeg|lav[fc]|handbrake|wondershare|filmora|clipchamp|capcut|adobe|premiere|imovie|obs\b
            |vlc|bandicam|camtasia|shotcut|kdenlive|openshot|davinci|movavi|converter|editor|recorder|encoder|maker).{0,80}
    | (lav[fc]|ffmpeg|handbrake|libebml|mkvmerge|gpac|x26[45]|virtualdub\w*|mencoder)[\ -]?(v?\d.{0,80})?
    | (untitled|unknown|default|my\ movie|new\ project|sequence|video|movie|none)(\ (project|video))?[\ _]?\d*
    | (core\ media\ video|video\ ?handler|.{0,40}\ digital\ camera\b.{0,40}|this\ video\ is\ about\ my\ movie.{0,4})
    | (img|vid|mvi|dsc[fn]?|mov|dji|gopr|pxl)[_-]?[\d_]+(\.\w{2,4})?
    | https?://\S+ | vid:\w+ | DE=.*,\ ?Mode=.* | \W{0,3}
    """,
    re.IGNORECASE | re.VERBOSE,
)


def container_metadata(tags: Mapping[str, str]) -> Metadata:
    """Keys are in lower case. Nobody can be asked to correct these, so what is too long is cut rather than refused."""
    keywords = (
        clean(keyword)
        for key in _KEYWORDS
        for keyword in split_tags(tags.get(key, "")[: MAX_TAG * MAX_TAGS], None)
        if isinstance(keyword, str)
    )
    return Metadata(
        title=_first(tags, _TITLE, MAX_NAME),
        description=_first(tags, _DESCRIPTION, MAX_DESCRIPTION),
        tags=tuple(dict.fromkeys(keyword for keyword in keywords if 0 < len(keyword) <= MAX_TAG))[:MAX_TAGS],
        category=_first(tags, _GENRE, MAX_NAME),
    )


def _first(tags: Mapping[str, str], keys: tuple[str, ...], limit: int) -> str:
    texts = (clean(tags.get(key, "")[:limit]) for key in keys)
    return next((text for text in texts if not _BOILERPLATE.fullmatch(text)), "")
