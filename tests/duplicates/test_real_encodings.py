import json
import shutil

import cv2
import pytest
from typer.testing import CliRunner

from tests.duplicates.footage import RATE, black, moving, save, slide, studio
from tests.libraries import run_inline, write_manifest
from tests.media.clips import photograph, scene
from vidann import Library
from vidann.cli.duplicates import app


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")

    def video(name, pictures, **options):
        save(folder / f"{name}.mp4", pictures, **options)

    video("a", a := moving(1, 12))
    video("a-small", a, scale=0.6, rate=6, bar=10, crf=33)
    video("b", b := moving(2, 14))
    video("b-excerpt", b[43:93], scale=0.8, crf=30)
    video("c", c := moving(3, 10))
    video("c-new-intro", moving(4, 3) + c[10:])
    video("d", d := moving(5, 20))
    video("d-quoted", moving(6, 7) + d[82:132] + moving(7, 9))
    intro, outro = moving(8, 6), moving(9, 5)
    video("episode-1", intro + moving(10, 6) + outro)
    video("episode-2", intro + moving(11, 7) + outro)
    for take in range(3):
        video(f"studio-{take}", studio(take, 8))
        video(f"dark-{take}", black(3 + take) + moving(20 + take, take) + black(3))
    shutil.copy(folder / "dark-0.mp4", folder / "dark-0-again.mp4")
    video("studio-excerpt", studio(1, 8)[17:67], crf=28)
    decks = [
        [slide("Sales are up", "Costs are down"), slide("Next year", "More of the same", "Questions")],
        [slide("Rivers of Peru", "Lakes of Chile"), slide("Homework", "Read chapter two", "Goodbye")],
    ]
    for number, deck in enumerate(decks):
        video(f"deck-{number}", [picture for picture in deck for _ in range(3 * RATE)], scale=0.5)
        video(f"card-{number}", [cv2.flip(deck[0], 0)] * 3 * RATE, scale=0.5)
    video("deck-0-small", [picture for picture in decks[0] for _ in range(3 * RATE)], scale=0.4, crf=28)
    video("card-0-small", [cv2.flip(decks[0][0], 0)] * 3 * RATE, scale=0.4, crf=28)
    for name, picture in {"photo": scene(30, 384, 216), "photo-other": scene(31, 384, 216)}.items():
        (folder / f"{name}.jpg").write_bytes(photograph(picture))
    (folder / "photo-small.png").write_bytes(photograph(cv2.resize(scene(30, 384, 216), (256, 144)), ".png"))
    rows = [{"id": path.stem, "path": path.name} for path in sorted(folder.iterdir(), key=lambda path: path.stem)]
    with run_inline(Library(tmp_path_factory.mktemp("library"), encoder="jec", processes=1)) as library:
        library.run(write_manifest(folder / "manifest.jsonl", rows))
        yield library


def test_copies_are_found_and_lookalikes_are_not(library):
    assert {tuple(sorted((each.id, each.other))) for each in library.duplicates(refresh=False)} == {
        ("a", "a-small"),
        ("b", "b-excerpt"),
        ("c", "c-new-intro"),
        ("d", "d-quoted"),
        ("dark-0", "dark-0-again"),
        ("studio-1", "studio-excerpt"),
        ("deck-0", "deck-0-small"),
        ("card-0", "card-0-small"),
        ("photo", "photo-small"),
    }


@pytest.mark.parametrize(
    ("video", "times"),
    [
        ("a-small", (0, 12, 0, 12)),
        ("b-excerpt", (0, 5, 4.3, 9.3)),
        ("b", (4.3, 9.3, 0, 5)),
        ("c-new-intro", (3, 12, 1, 10)),
        ("d-quoted", (7, 12, 8.2, 13.2)),
        ("studio-excerpt", (0, 5, 1.7, 6.7)),
        ("dark-0", (0, 6, 0, 6)),
    ],
)
def test_times_are_right_on_both_sides(library, video, times):
    (found,) = library.duplicates(video)
    assert found.id == video
    assert (found.start, found.end, found.other_start, found.other_end) == pytest.approx(times, abs=0.75)


def test_the_command(library, monkeypatch):
    monkeypatch.setenv("VIDANN_HOME", str(library.settings.home))
    lines = CliRunner().invoke(app, ["b-excerpt", "--json"]).stdout.splitlines()
    assert [list(json.loads(line)) for line in lines] == [
        ["id", "start", "end", "other", "other_start", "other_end", "score"]
    ]
    assert "d-quoted" in CliRunner().invoke(app, []).stdout
    assert "No duplicates" in CliRunner().invoke(app, ["episode-1"]).stderr
