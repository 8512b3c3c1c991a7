"""Suggests tags for videos in a site's own vocabulary. Start with `vidann.Library`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = ["Library", "Settings", "SourceOptions", "VidannError", "find_shots"]

if TYPE_CHECKING:
    from vidann.core.errors import VidannError
    from vidann.library import Library
    from vidann.pipeline.shots import find_shots
    from vidann.settings import Settings
    from vidann.sources import SourceOptions

# Imported on first use, because every child process and `vidann --help` pass through this file.
_HOMES = {
    "Library": "library",
    "Settings": "settings",
    "SourceOptions": "sources",
    "VidannError": "core.errors",
    "find_shots": "pipeline.shots",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
