"""What can go wrong, by whose fault it is. Each message names the thing, the cause and the next step."""


class VidannError(Exception):
    """Base of every error that vidann raises on purpose."""


class UsageError(VidannError):
    """An option or a setting is wrong, so nothing was done."""


class InputError(VidannError):
    """A file or a row that the user gave cannot be used as it is."""


class UnreadableVideo(InputError):
    """The bytes were read, and hold no video that can be decoded. Trying again would not help."""


class Unavailable(VidannError):
    """A disk, a share or a service failed. No video is at fault, and the work can be repeated."""


class LibraryError(VidannError):
    """The library is damaged, too new, or not in a state that allows the request."""
