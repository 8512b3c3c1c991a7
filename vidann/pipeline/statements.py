"""What becomes of a video's metadata when a manifest or a sidecar speaks of it."""

from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b

from vidann.core.uploads import METADATA_FIELDS, Metadata, Upload
from vidann.sources.manifests import TABLE, manifest_format
from vidann.storage.videos import Identity

_BLANK = Metadata()


@lru_cache(maxsize=16)
def speaker(source: str) -> str:
    """A short name for who speaks: a manifest, or the sidecars, by whichever folder or file they were reached."""
    return _digest(source, 4) if source == TABLE or manifest_format(source) else "sidecar"


def has_news(upload: Upload, video: Identity) -> bool:
    if upload.metadata:
        return _declaration(upload) != video.declared
    withdrawn = any(who == speaker(upload.source) and name != "private" for name, who in video.stated_by.items())
    return withdrawn or ("group" not in video.stated_by and upload.group_hint not in ("", video.group))


def restate(upload: Upload, video: Identity, stored: Metadata = _BLANK) -> tuple[Identity, Metadata]:
    """Fields that the upload gives are set. Those that it leaves out are cleared only if the same speaker gave them."""
    said, who = upload.metadata or _BLANK, speaker(upload.source)
    values = {name: getattr(stored, name) for name in METADATA_FIELDS}
    stated_by = dict(video.stated_by)
    for name in METADATA_FIELDS:
        if name in said.stated or getattr(said, name):
            values[name], stated_by[name] = getattr(said, name), who
        # A sidecar that is merely missing must not make a video public.
        elif stated_by.get(name, who) == who and (upload.metadata or (name in stated_by and name != "private")):
            values[name] = getattr(_BLANK, name)
            stated_by.pop(name, None)
    if "group" not in stated_by:
        values["group"] = values["group"] or upload.group_hint
    declared = _declaration(upload) if upload.metadata else "" if stated_by.keys() - {"private"} else None
    return replace(video, declared=declared, stated_by=stated_by), Metadata(**values)


def _declaration(upload: Upload) -> str:
    stated = sorted(upload.metadata.stated) if upload.metadata else ()
    return _digest(repr((upload.metadata, stated)), 12)


def _digest(text: str, size: int) -> str:
    return blake2b(text.encode(), digest_size=size).hexdigest()
