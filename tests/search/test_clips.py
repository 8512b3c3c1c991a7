"""Search over clips that are really decoded and encoded."""

import json
import shutil
from importlib.resources import files

import numpy as np
import pytest

from tests.cli.test_commands import vidann
from tests.libraries import copy_clips, edit_sidecar, write_manifest
from tests.media.clips import photograph
from tests.search.stock import ids
from vidann.core.errors import InputError
from vidann.pipeline.extract.encoders import settle_encoder

embedded = pytest.mark.parametrize("open_library", ["embedded"], indirect=True)
CATS = [f"cat-{number}.mp4" for number in range(1, 5)]


@embedded
def test_words_and_an_image_find_the_right_shot_with_no_snapshot(open_library, clips, tmp_path):
    library = open_library(encoder="siglip")
    rows = [{"id": "notes", "title": "Quarterly accounts"}]
    rows += [{"id": "named", "title": "Zebra crossing blues", "path": str(clips.tagged / "retina-1.mp4")}]
    library.ingest(clips.new, write_manifest(tmp_path / "rows.jsonl", rows))
    library.extract()
    found = library.search("a tabby cat", top=2)
    assert found.note is None
    starts = {moment.id: moment.start for moment in found.moments}
    assert starts.keys() == {"upload-1.mp4", "upload-6.mp4"}
    assert starts["upload-6.mp4"] > 0  # its cat comes after the bricks
    assert library.search("a brick wall", top=1).moments[0].start == 0
    assert ids(library, "accounts", top=1) == ["notes"]
    assert ids(library, "zebra crossing blues", top=1) == ["named"]
    assert ids(library, image=files("vidann.demo") / "photos" / "coffee.jpg", top=1) == ["upload-3.mp4"]
    assert "English" in library.search("猫").note
    (tmp_path / "black.jpg").write_bytes(photograph(np.zeros((90, 160, 3), np.uint8)))
    with pytest.raises(InputError, match="blank"):
        library.search(image=tmp_path / "black.jpg")


def test_with_no_text_tower_words_search_metadata_and_suggestions(library, clips, tmp_path):
    folder = copy_clips(clips, tmp_path / "videos")
    library.run(folder, clips.new / "upload-1.mp4")
    found = library.search("cats")
    assert "cannot read text" in found.note
    assert sorted(moment.id for moment in found.moments[:4]) == CATS
    assert found.moments[4].id == "upload-1.mp4"
    assert found.moments[4].end > found.moments[4].start >= 0
    assert ids(library, clip=clips.tagged / "rocket-2.mp4", top=1) == ["rocket-2.mp4"]
    # The suggestion rested on these.
    library.remove(*CATS)
    assert ids(library, "cats") == []


@embedded
def test_a_replaced_file_is_found_by_its_new_pictures(library, clips, tmp_path):
    folder = copy_clips(clips, tmp_path / "videos", ["cat"])
    library.ingest(folder)
    library.extract()
    rocket = clips.tagged / "rocket-1.mp4"
    assert library.search(clip=rocket).moments[0].score < 0.99
    shutil.copy(rocket, folder / "cat-2.mp4")
    library.ingest(folder)
    assert "cat-2.mp4" not in ids(library, clip=rocket)
    library.extract()
    best = library.search(clip=rocket).moments[0]
    assert (best.id, best.score) == ("cat-2.mp4", pytest.approx(1, abs=0.01))


@embedded
@pytest.mark.parametrize("with_snapshot", [False, True])
def test_search_goes_on_while_the_encoder_is_changed(open_library, clips, tmp_path, with_snapshot):
    server = open_library()
    server.ingest(copy_clips(clips, tmp_path / "videos", ["cat", "rocket"]))
    server.extract()
    if with_snapshot:
        assert server.rebuild().published
    before = server.search(video="cat-1.mp4", top=3).moments
    changer = open_library(encoder="siglip")
    settle_encoder(changer.services)
    during = server.search(video="cat-1.mp4", top=3)
    assert during.moments == before
    assert bool(during.note) != with_snapshot
    changer.extract()
    if with_snapshot:
        assert server.search(video="cat-1.mp4", top=3).moments == before
        assert changer.rebuild().published
    after = server.search("a furry animal", top=4)
    assert (sorted(moment.id for moment in after.moments), after.note) == (CATS, None)


@embedded
def test_the_command(library, clips, tmp_path):
    folder = copy_clips(clips, tmp_path / "videos", ["cat"])
    edit_sidecar(folder / "cat-2.mp4", title="[red]Green[/red] eyes \x1b[2J", category="pets")
    library.ingest(folder)
    library.extract()
    home = "--home", library.settings.home
    done = vidann("search", "green", "eyes", "--json", *home)
    (line,) = map(json.loads, done.stdout.splitlines())
    assert (line["id"], line["start"]) == ("cat-2.mp4", 0)
    assert line.keys() == {"id", "score", "start", "end", "title"}
    assert "cannot read text" in done.stderr
    shown = vidann("search", "--video", "cat-1.mp4", "--end", "1", "--category", "pets", *home).stdout
    assert "[red]Green" in shown
    assert "\x1b" not in shown
    assert "cat-3" not in shown
    assert "one thing" in vidann("search", *home, status=2).stderr
