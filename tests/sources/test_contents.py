"""A folder that is too large to hold at once."""

import json
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from vidann.sources import Files, SourceOptions, SourceReport, contents, read_source
from vidann.sources.renditions import kin_name
from vidann.sources.sidecars import sidecar_names

UUID = "0f8fad5b-d9cb-469f-a165-70867728950e"
PIECES = ["a", "B", "Σ", "ß", "7", ".", "_", "-", " ", "(", ")", "720p", "HD", "x264", "f251", "720", "info", UUID]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=8), st.sampled_from([".mp4", ".MKV", ""]))
def test_a_video_and_its_sidecars_are_kin(pieces, extension):
    name = f"v{''.join(pieces)}{extension}"
    assert {kin_name(spelt) for one in sidecar_names(name) for spelt in (one, one.lower())} == {kin_name(name)}


def test_a_folder_taken_in_parts_gives_the_same_uploads(tmp_path, monkeypatch):
    draw = random.Random(0)
    for number in range(200):
        name = f"{draw.choice(['clip', 'Clip'])}{draw.randrange(30)}{draw.choice(['', '_720p', '.hd', '-b'])}"
        ending = draw.choice([".mp4", ".webm", ".json", ".mp4.json", ".info.json"])
        (tmp_path / f"{name}{ending}").write_text(json.dumps({"title": str(number), "private": number % 7 == 0}))

    def read():
        report = SourceReport()
        uploads = read_source(str(tmp_path), SourceOptions(), report, Files(), lambda _: False)
        return sorted(uploads, key=lambda upload: upload.id), report

    whole = read()
    monkeypatch.setattr(contents, "MOST_HELD", 3)
    assert read() == whole
    assert len(whole[0]) > 40
