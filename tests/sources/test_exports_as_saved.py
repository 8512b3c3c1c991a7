"""Real exports through `vidann ingest`, against a reading that shares no code with it."""

import csv
import json
import unicodedata

import pytest
from typer.testing import CliRunner

from tests.buckets import catalogued
from vidann import Library
from vidann.cli import app


def tidy(text):
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\ufeff", "").strip()


def rows_of(path):
    with path.open(encoding="utf-8") as text:
        if path.suffix == ".json":
            row = json.load(text)
            yield row["id"], row["title"], row["tags"], row["channel_id"], row["categories"][0], row["description"]
        for row in csv.DictReader(text):
            tags = [tag.strip('" ') for tag in row["tags"].split("|")]
            channel = row.get("channelId") or row["channel_title"]
            category = row.get("category") or row.get("categoryId") or row["category_id"]
            yield row["video_id"], row["title"], tags, channel, category, row["description"].replace("\\n", "\n")


@pytest.mark.parametrize(
    "name",
    ["kaggle2017_CAvideos.csv", "scraper2018_JP_videos.csv", "scraper2024_AU_videos.csv", "JjQDik3yNhA.info.json"],
)
def test_every_row_is_stored_as_it_was_saved(real_data, tmp_path, monkeypatch, name):
    path = real_data / "metadata-as-saved" / name
    monkeypatch.setenv("VIDANN_HOME", str(tmp_path))
    assert CliRunner().invoke(app, ["ingest", str(path)]).exit_code == 0
    with Library() as library:
        stored = catalogued(library)
    rows = list(rows_of(path))
    assert rows
    assert sorted(stored) == sorted(row[0] for row in rows)
    for video_id, title, tags, channel, category, description in rows:
        video = stored[video_id]
        assert video.tags == [tag for tag in dict.fromkeys(map(tidy, tags)) if tag not in ("[none]", "")]
        assert (video.title, video.group, video.category) == (tidy(title), tidy(channel), category)
        assert (video.description, video.private) == (tidy(description), False)
