"""Stores a library of this version for later ones to open. Run it at each release: `python -m tests.released.store`."""

import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from stack.install import program
from stack.servers import Postgres
from stack.services import scratch_folder
from tests.libraries import copy_clips, edit_sidecar, write_manifest
from tests.released.contents import UPLOADED, contents
from vidann import Library, __version__
from vidann.concepts.definitions import Concept
from vidann.demo.clips import make_clips


def fill(library, clips, videos):
    """Synthetic clips, taken through everything that stores something."""
    copy_clips(clips, videos)
    shutil.copy(clips.new / "upload-5.mp4", videos / "été 夏.mp4")
    shutil.copy(clips.new / "upload-5.mp4", videos / "copy.mp4")
    shutil.copy(clips.new / "upload-4.mp4", videos / "removed.mp4")
    (videos / "broken.mp4").write_text("not a video")
    edit_sidecar(videos / "coffee-4.mp4", private=True, category="Food")
    words = [{"id": f"text {n}", "title": "My tabby", "tags": ["猫", "cat"], "group": f"c{n % 2}"} for n in range(3)]
    library.run(videos, write_manifest(videos.parent / "words.jsonl", words))
    library.upload(UPLOADED, clips.new / "upload-6.mp4", title="A wall and a cat")
    library.accept("copy.mp4", "rocket")
    library.reject("cat-3.mp4", "cute")
    library.add_tags("launch")
    library.block_tags("funny")
    library.merge_tags("animals", into="pets")
    library.remove("removed.mp4")
    library.run(videos)
    library.concepts().train([Concept("Cat", "cat")])
    library.annotate()
    library.evaluate(folds=2)
    library.collect()


def store(archive, clips, database_url=None):
    with TemporaryDirectory() as scratch:
        kept = Path(scratch) / "kept"
        with Library(kept / "home", encoder="jec", database_url=database_url, keep_snapshots=2) as library:
            fill(library, clips, Path(scratch) / "videos")
            (kept / "contents.json").write_text(json.dumps(contents(library), indent=1))
        if database_url:
            subprocess.run([program("pg_dump"), "--no-owner", "--file", kept / "catalog.sql", database_url], check=True)
        shutil.make_archive(archive, "xztar", kept)


if __name__ == "__main__":
    folder = Path(__file__).parent / __version__
    folder.mkdir()
    with scratch_folder() as scratch, Postgres(scratch / "postgres") as postgres:
        clips = make_clips(scratch / "clips")
        store(folder / "sqlite", clips)
        store(folder / "postgresql", clips, postgres.database("vidann"))
