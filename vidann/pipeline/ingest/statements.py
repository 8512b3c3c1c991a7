"""What becomes of a video's metadata when a manifest, a sidecar or a caller speaks of it."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b

from vidann.core.uploads import METADATA_FIELDS, Metadata, Upload
from vidann.sources.manifests import TABLE, manifest_format
from vidann.storage.identities import Identity

CALLER = "api"
"""The speaker, and the source, of what is given by Python or HTTP. No source may overrule it, but to hide a video."""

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
        if stated_by.get(name) == CALLER and not (name == "private" and said.private and not stored.private):
            continue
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


def overruled(upload: Upload, video: Identity, stored: Metadata) -> list[str]:
    """What `restate` has to tell of the fields on which the upload and a caller differ."""
    said = upload.metadata or _BLANK
    return [
        "it says that the video is private, which overrules the API."
        if name == "private" and said.private
        else f"`{name}` stays as it was set through the API. Release it there to let this source set it."
        for name, who in video.stated_by.items()
        if who == CALLER
        and (name in said.stated or getattr(said, name))
        and getattr(said, name) != getattr(stored, name)
    ]


def amend(
    said: Metadata, video: Identity, stored: Metadata = _BLANK, release: Collection[str] = ()
) -> tuple[Identity, Metadata]:
    """A caller sets only the fields that it states. One that it releases keeps its value until a source is read."""
    stated_by = {name: who for name, who in video.stated_by.items() if who != CALLER or name not in release}
    released = stated_by != video.stated_by
    stated_by |= dict.fromkeys(said.stated, CALLER)
    # An empty digest matches no source's, and keeps the container's tags out.
    forget = stated_by.keys() - {"private"} if video.declared is None else released
    video = replace(video, stated_by=stated_by, declared="" if forget else video.declared)
    return video, replace(stored, **{name: getattr(said, name) for name in said.stated})


def _declaration(upload: Upload) -> str:
    stated = sorted(upload.metadata.stated) if upload.metadata else ()
    return _digest(repr((upload.metadata, stated)), 12)


def _digest(text: str, size: int) -> str:
    return blake2b(text.encode(), digest_size=size).hexdigest()
