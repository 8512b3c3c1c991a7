"""What can go wrong, by whose fault it is. Each message names the thing, the cause and the next step."""

import errno
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

DISK_ERRNOS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO}
"""These are the fault of a whole disk, and not of one file."""


class VidannError(Exception):
    """Base of every error that vidann raises on purpose."""


class UsageError(VidannError):
    """An option or a setting is wrong, so nothing was done."""


class InputError(VidannError):
    """A file or a row that the user gave cannot be used as it is."""


class UnreadableVideo(InputError):
    """The bytes were read, and hold no video that can be decoded. Trying again would not help."""


class NotFound(InputError):
    """The library has no such thing."""


class Removed(NotFound):
    """The video was removed, and stays out until it is let in again."""


class Conflict(InputError):
    """The id belongs to another file, which this request may not replace."""


class Forbidden(InputError):
    """The operator has not allowed this place to be read."""


class TooLarge(InputError):
    """More bytes were sent than the stated limit."""


class Unavailable(VidannError):
    """A disk, a share or a service failed. No video is at fault, and the work can be repeated."""


class Outage(Unavailable):
    """A whole service failed, so the next video would fare no better. The step stops."""


class LibraryError(VidannError):
    """The library is damaged, too new, or not in a state that allows the request."""


def disk_failure(error: OSError, place: object = None) -> Unavailable:
    return Unavailable(
        f"{place or error.filename or 'A file cannot be written'}: {error.strerror or error}. "
        "Check the disk's space and permissions, then try again."
    )


@contextmanager
def disk_errors(place: object = None) -> Iterator[None]:
    """With a place, every OSError is about it. Without, only a disk's own are explained."""
    try:
        yield
    except OSError as error:
        if place or error.errno in DISK_ERRNOS or isinstance(error, PermissionError):
            raise disk_failure(error, place) from error
        raise


_KINDS = {kind.__name__: kind for kind in (UsageError, UnreadableVideo, InputError, Outage, Unavailable, LibraryError)}


def error_to_json(error: Exception) -> dict[str, str]:
    """For passing an error from one process to another. Any that is not vidann's own keeps its traceback."""
    for name, kind in _KINDS.items():
        if isinstance(error, kind):
            return {"kind": name, "message": str(error)}
    return {"kind": "", "message": "".join(traceback.format_exception(error))}


def error_from(sent: dict[str, str]) -> Exception:
    return _KINDS.get(sent["kind"], RuntimeError)(sent["message"])
