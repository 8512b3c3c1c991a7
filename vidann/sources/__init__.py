"""Where uploads come from: folders, single files and manifests, with their sidecars and container tags."""

from vidann.sources.containers import container_metadata
from vidann.sources.files import Entry, Files, FileSystem
from vidann.sources.hashing import content_hash
from vidann.sources.locations import source_address
from vidann.sources.options import SourceOptions
from vidann.sources.reading import read_source
from vidann.sources.report import SourceReport

__all__ = [
    "Entry",
    "FileSystem",
    "Files",
    "SourceOptions",
    "SourceReport",
    "container_metadata",
    "content_hash",
    "read_source",
    "source_address",
]
