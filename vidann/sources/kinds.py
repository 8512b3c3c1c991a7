"""What a file in a folder is, judged by its name."""

import re
from enum import StrEnum


class Kind(StrEnum):
    """The values are the keys of `SourceReport.passed_over`."""

    VIDEO = "videos"
    UNKNOWN = "files of unknown kind"
    IMAGE = "images"
    AUDIO = "audio files"
    SEGMENT = "streaming segments"
    HIDDEN = "hidden or partial files"
    RENDITION = "other renditions"
    LINK = "repeated links"
    MANIFEST = "manifests"
    OTHER = "other files"


_EXTENSIONS = {
    Kind.VIDEO: "3g2 3gp asf avi divx dv f4v flv m2t m2ts m2v m4v mkv mov mp4 mpeg mpg mts mxf ogv qt rmvb ts vob "
    "webm wmv y4m",
    Kind.IMAGE: "arw avif bmp cr2 cr3 dng dpx exr heic heif ico jfif jp2 jpe jpeg jpg jxl nef orf pgm png ppm psd raf "
    "rw2 svg tbn tga thm tif tiff webp",
    Kind.AUDIO: "aac ac3 aif aiff alac amr ape caf dts eac3 flac m4a m4b mid mka mp2 mp3 oga opus wav weba wma",
    Kind.SEGMENT: "cmfa cmfv m3u8 m4s mpd",
    Kind.HIDDEN: "!qb !ut aria2 crdownload download filepart opdownload part partial temp tmp ytdl",
    Kind.MANIFEST: "csv jsonl ndjson tsv",
    Kind.OTHER: "7z aae aep ass bak bif bup c cfg cpi css cue db description dll doc docx edl exe fcpxml gz h htm html "
    "idx ifo ini js json lnk lock log lrc lrf lrv m3u md md5 mhtml mpl nfo npy npz parquet pdf pls ppt pptx prproj py "
    "pyc rar rtf sbv sh sha256 smi so sqlite srt ssa sub tar toml torrent ttf ttml txt url vtt xls xlsx xml xmp yaml "
    "yml zip",
}
_BY_EXTENSION = {extension: kind for kind, extensions in _EXTENSIONS.items() for extension in extensions.split()}
VIDEO_EXTENSIONS = tuple(_EXTENSIONS[Kind.VIDEO].split())

# Bins, and the previews that a NAS makes beside each video.
_SYSTEM_FOLDERS = {"@eadir", "@recycle", "#recycle", "#snapshot", "$recycle.bin", "__macosx", "lost+found"}
_PARTIAL = re.compile(r"\.part-frag\d+\Z|\.temp\.\w+\Z")
# yt-dlp names a lone audio stream NAME.f251.webm, just as it names a video stream.
_ONE_STREAM = re.compile(r"\.f\d{2,3}\.webm\Z")


def kind_of(name: str) -> Kind:
    """UNKNOWN means that only the content can tell, as for a GIF or a file with no extension."""
    name = name.lower()
    if name.startswith(".") or _PARTIAL.search(name):
        return Kind.HIDDEN
    if _ONE_STREAM.search(name):
        return Kind.UNKNOWN
    _, dot, extension = name.rpartition(".")
    return _BY_EXTENSION.get(extension, Kind.UNKNOWN) if dot else Kind.UNKNOWN


def is_hidden_folder(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_FOLDERS or name == "System Volume Information"
