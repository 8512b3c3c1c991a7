"""A library with one of everything that the page can show."""

import shutil

import av

from tests.libraries import copy_clips, run_inline, write_manifest
from tests.media.clips import encode
from vidann import Library

MARKUP = """<img src=x onerror="document.title='run'"></b> & 'q'"""
ODD_ID = """a/b #1?x=%20&y+"z" <i>.mp4"""
ODD_TAG = """<b>a/b</b> #1 & "c" ?"""
ARABIC = "قطة صغيرة تنظر إلى الكاميرا (الجزء 2)"
MONTAGE, UNPLAYABLE, TEXT_ONLY, BROKEN = "montage.mp4", "montage.avi", "text only", "broken.mp4"
MONTAGE_SHOTS = ["galaxies-2", "rocket-1", "coffee-3", "cat-3", "rocket-4"]


def pictures(path):
    with av.open(path) as clip:
        return [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]


def make_library(clips, folder):
    videos = copy_clips(clips, folder / "videos", ("cat", "coffee", "rocket", "galaxies"))
    other = shutil.copytree(clips.new, folder / "other")
    montage = [picture for shot in MONTAGE_SHOTS for picture in pictures(clips.tagged / f"{shot}.mp4")]
    (other / MONTAGE).write_bytes(encode(montage, rate=12))
    (other / UNPLAYABLE).write_bytes(encode(montage, rate=12, format="avi", codec="mpeg4", options={"b": "1M"}))
    (other / BROKEN).write_text("This is no video.")
    rows = [
        {"id": MONTAGE, "path": MONTAGE, "title": "A year in pictures", "category": "Travel"},
        {"id": UNPLAYABLE, "path": UNPLAYABLE, "title": "The same year, from an old camera", "category": "Travel"},
        {"id": BROKEN, "path": BROKEN},
        {"id": ODD_ID, "path": "upload-1.mp4", "title": MARKUP, "description": MARKUP, "category": MARKUP},
        {"id": "arabic", "path": "upload-6.mp4", "title": ARABIC, "tags": ["قطة"]},
        {"id": "long", "path": "upload-2.mp4", "title": "Liftoff" * 25},
        {"id": "private", "path": "upload-3.mp4", "title": "Breakfast", "private": True},
        {"id": TEXT_ONLY, "title": "My tabby cat wants her espresso"},
        *({"id": f"odd {n}", "title": f"{MARKUP} {n}", "tags": [ODD_TAG, "odd"]} for n in range(4)),
        {"id": "odd", "title": f"{MARKUP} again", "tags": ["odd"]},
    ]
    with run_inline(Library(folder / "library", processes=1)) as library:
        library.run(videos, write_manifest(other / "videos.jsonl", rows))
        (folder / "concepts.csv").write_text("name,query\nCats & <kittens>,cat\nRocket,rocket\nUnicorn,unicorn\n")
        library.concepts().train(folder / "concepts.csv")
        library.annotate()
        list(library.duplicates())
    return folder / "library"
