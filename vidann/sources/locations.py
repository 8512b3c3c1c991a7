"""A location is an absolute local path or a `scheme://` address, and always text that a database can store."""

import os
import posixpath
import re
import unicodedata
from pathlib import Path
from urllib.parse import quote, unquote

# A local path that is not valid Unicode is percent-encoded behind this, so that it can be stored and opened again.
ESCAPED = "escaped:"

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
_RAW_BYTES = re.compile("[\udc80-\udcff]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def scheme(location: str) -> str:
    """The scheme of an address, or "" for a local path."""
    found = _SCHEME.match(location)
    return found[1].lower() if found else ""


def source_address(source: str) -> str:
    """One absolute spelling for a source, however it was typed. A link to a file keeps its own name."""
    if kind := scheme(source):
        return f"{kind}://{printable(source[len(kind) + 3 :]).rstrip('/')}"
    if "\0" in source:
        return printable(source)
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises for a name such as ~draft.mp4)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises when permission is denied)
        return from_path(os.path.realpath(path))
    return from_path(str(Path(os.path.realpath(path.parent), path.name)))


def is_local_folder(location: str) -> bool:
    return not scheme(location) and os.path.isdir(to_path(location))  # noqa: PTH112 (Path.is_dir can raise)


def from_path(path: str) -> str:
    return ESCAPED + quote(path, errors="surrogatepass") if _SURROGATE.search(path) else path


def to_path(location: str) -> str:
    return unquote(location[len(ESCAPED) :], errors="surrogatepass") if location.startswith(ESCAPED) else location


def printable(name: str) -> str:
    """Spell out what is not text (`caf\\xe9.mp4`), which keeps different names different."""
    # Decoded once more, so that a UTF-8 name gives the same id under an ASCII locale.
    name = _RAW_BYTES.sub(lambda run: run[0].encode(errors="surrogateescape").decode(errors="backslashreplace"), name)
    return name.encode(errors="backslashreplace").decode().replace("\0", r"\x00")


def as_id(path: str) -> str:
    """A relative path as an id, the same whether or not macOS has decomposed it."""
    return path if path.isascii() else unicodedata.normalize("NFC", printable(path))


def shown(location: str) -> str:
    """A location as a message names it."""
    return printable(to_path(location))


def split(location: str) -> tuple[str, str]:
    """The location of the folder that holds this one, and its name there, as `join` takes it."""
    if scheme(location):
        folder, _, name = location.rpartition("/")
        return folder, name
    folder, name = os.path.split(to_path(location))
    return from_path(folder), name


def join(folder: str, path: str) -> str:
    """The location of `path`, which is an address, absolute, or relative to `folder`."""
    if scheme(path):
        return path
    if kind := scheme(folder):
        # Joined below the bucket's name, so that a manifest in a bucket can never name a file on this machine.
        bucket, _, prefix = folder[len(kind) + 3 :].partition("/")
        key = posixpath.normpath(posixpath.join("/", prefix, path)).lstrip("/")
        return f"{kind}://{bucket}/{key}"
    return from_path(os.path.normpath(os.path.join(to_path(folder), path)))  # noqa: PTH118 (Path is slow for millions)


def within(location: str, folder: str) -> bool:
    """Whether a local location is the folder or lies below it."""
    return Path(to_path(location)).is_relative_to(to_path(folder))
