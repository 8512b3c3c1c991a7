"""A library in which everything about six videos bears a mark that nothing else has."""

import json
import shutil

import av

from tests.libraries import copy_clips, edit_sidecar, write_manifest
from vidann.concepts.definitions import Concept

PRIVATE, REMOVED = "quokka", "wombat"
# Three of each kind, so that the tag which they share is learnt even with one held out.
MARKED = {
    f"{mark}id{n}": (mark, f"{subject}-{n}")
    for mark, subject in [(PRIVATE, "cat"), (REMOVED, "rocket")]
    for n in (1, 2, 3)
}


def ids(mark):
    return [video_id for video_id, (own, _) in MARKED.items() if own == mark]


def fill(library, clips, folder):
    """They are cited, copied, decided on, sighted and evaluated, and two snapshots have learnt from them."""
    copy_clips(clips, folder, ("cat", "coffee", "rocket", "retina"))
    for video_id, (mark, name) in MARKED.items():
        path, said = folder / f"{mark}path{name}.mp4", json.loads((folder / f"{name}.json").read_text())
        (folder / f"{name}.mp4").rename(path)
        (folder / f"{name}.json").unlink()
        own = {field: f"{mark}{field}{name[-1]}" for field in ("description", "category", "group")}
        title, tags = f"{mark}title {mark}alone{name[-1]} {_HINTS[mark]}", [*said["tags"], f"{mark}tag"]
        edit_sidecar(path, id=video_id, title=title, tags=tags, **own)
        if name.endswith("1"):
            _encode_again(path, folder / f"copy-of-{name}.mp4")
    for n in (1, 2):
        shutil.copy(clips.new / f"upload-{n}.mp4", folder)
    # With no pictures, their suggestions may cite no video.
    texts = [{"id": f"text-{hint.split()[0]}", "title": hint} for hint in _HINTS.values()]
    library.run(folder, write_manifest(folder.with_name("texts.jsonl"), texts))
    for video_id, (mark, _) in MARKED.items():
        library.accept(video_id, f"{mark}accepted", "coffee")
    library.concepts().train([Concept("Cat", "cat"), Concept("Rocket", "rocket"), Concept("Eye", "retina")])
    library.publish(library.rebuild().snapshot)
    library.publish(library.rebuild().snapshot)
    library.annotate()
    library.evaluate(folds=2)


def hide(library):
    for video_id in ids(PRIVATE):
        library.edit(video_id, private=True)
    assert library.remove(*ids(REMOVED)) == []


_HINTS = {PRIVATE: "purring sofa nap", REMOVED: "booster ignition smoke"}
HINTS = " ".join(_HINTS.values())


def _encode_again(source, target):
    with av.open(source) as reading, av.open(target, "w") as writing:
        old = reading.streams.video[0]
        new = writing.add_stream("libx264", old.average_rate, {"preset": "superfast", "crf": "30", "threads": "1"})
        new.width, new.height = old.width, old.height
        for frame in [*reading.decode(old), None]:
            writing.mux(new.encode(frame))
