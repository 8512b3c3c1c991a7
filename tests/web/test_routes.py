"""Suggestions, decisions, search and the feed, against what Python gets from the same library."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from importlib.resources import files

import pytest
from typer.testing import CliRunner

from tests.web.serving import calling, outside, refused
from vidann.cli import app


@pytest.fixture
def api(taught):
    with calling(taught) as client:
        yield client


def plain(record):
    return json.loads(json.dumps(asdict(record)))


def names(answer):
    return [tag["tag"].lower() for tag in answer.json()["tags"]]


def test_suggestions_from_text_or_a_file_store_nothing(api, taught, clips, monkeypatch):
    before = taught.changes()
    assert "launch pad" in names(api.post("/suggest", json={"title": "Falcon 9 on the launch pad"}))
    filled = names(api.post("/suggest", json={"tags": ["espresso"], "top": 3, "threshold": 0}))
    assert (len(filled), "coffee" in filled, "espresso" in filled) == (3, True, False)
    clip = (clips.tagged / "cat-1.mp4").read_bytes() + bytes(8)
    found = names(api.post("/suggest/file?tags=pets", content=clip))
    assert ("cat" in found, "pets" in found) == (True, False)
    assert refused(api.post("/suggest/file", content=b"no video")).startswith("422 invalid: The file: it is not")
    assert taught.changes() == before

    monkeypatch.setenv("VIDANN_HOME", str(taught.settings.home))
    told = CliRunner().invoke(app, ["suggest", "--tag", "espresso", "--json"])
    assert json.loads(told.stdout)["tags"] == api.post("/suggest", json={"tags": ["espresso"]}).json()["tags"]


def test_many_threads_get_the_answers_that_one_gets(api):
    titles = ["My tabby cat", "A cup of espresso", "Falcon 9 countdown", "ロケット"] * 8

    def ask(title):
        return api.post("/suggest", json={"title": title}).raise_for_status().json()

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(ask, titles)) == list(map(ask, titles[:4])) * 8


def test_decisions_reach_the_video_and_the_feed(api, taught):
    seen, after = [], "0"
    while after:
        page = api.get("/changes", params={"after": after, "limit": 5}).json()
        seen, after = seen + page["items"], page["next"]
    assert seen == list(map(plain, taught.changes()))
    video = next(video for change in seen if (video := taught.show(change["id"])).tags)
    assert api.get("/video", params={"id": video.id}).json() == plain(video)

    best = video.tags[0].tag
    decisions = [
        {"id": video.id, "tag": best, "verdict": "reject"},
        {"id": video.id, "tag": "<b>", "verdict": "accept"},
    ]
    assert api.post("/decisions", json={"decisions": decisions}).json() == {"accepted": 1, "rejected": 1, "undone": 0}
    assert best.lower() not in names(api.get("/video/suggestions", params={"id": video.id}))
    assert [one["id"] for one in api.get("/changes", params={"cursor": page["cursor"]}).json()["items"]] == [video.id]
    mixed = [{"id": "nobody", "tag": "a", "verdict": "accept"}, {"id": video.id, "tag": best, "verdict": "undo"}]
    assert "The other decisions were stored" in refused(api.post("/decisions", json={"decisions": mixed}))
    assert (taught.show(video.id).accepted, taught.show(video.id).rejected) == (("<b>",), ())


def test_search_by_words_a_video_and_a_file(api, taught, clips):
    found = api.get("/search?q=espresso&top=3&tag=").json()
    assert found == plain(taught.search("espresso", top=3))
    assert "coffee" in found["moments"][0]["id"]
    assert api.get("/search?video=cat-1.mp4&start=0&end=1").json() == plain(
        taught.search(video="cat-1.mp4", start=0, end=1)
    )
    by_clip = api.post("/search/file", content=(clips.tagged / "rocket-2.mp4").read_bytes()).json()
    assert by_clip["moments"][0]["id"] == "rocket-2.mp4"
    photo = (files("vidann.demo") / "photos" / "coffee.jpg").read_bytes()
    assert "coffee" in api.post("/search/file?tag=coffee", content=photo).json()["moments"][0]["id"]
    assert refused(api.get("/search")).startswith("422")
    assert refused(api.post("/search/file", content=b"no picture")).startswith("422 invalid: The file")


def test_duplicates_come_a_page_at_a_time(api, taught, clips):
    for number, clip in enumerate(sorted(clips.new.glob("*.mp4"))[:3]):
        taught.upload(f"copy-{number}", clip)
    taught.extract()
    expected = list(map(plain, taught.duplicates()))
    assert len(expected) >= 3
    seen, page = [], {"next": ""}
    while page["next"] is not None:
        page = api.get("/duplicates", params={"after": page["next"], "limit": 1}).json()
        seen += page["items"]
    assert seen == expected
    assert api.get("/duplicates?id=copy-1").json()["items"] == list(map(plain, taught.duplicates("copy-1")))
    assert refused(api.get("/duplicates?id=nobody")).startswith("404")


def test_metrics_count_the_library_and_the_requests(api, taught):
    assert api.get("/status").json() == plain(taught.status())
    api.request("PROPFIND", "/a-callers-text")
    text = api.get(outside(api, "/metrics")).text
    assert f"vidann_videos {taught.status().videos}.0" in text
    assert 'vidann_http_requests_total{method="GET",route="/api/v1/status",status="200"} 1.0' in text
    assert 'vidann_http_request_seconds_count{method="other",route="other"} 1.0' in text


def test_a_misspelt_parameter_and_json_sent_as_a_form_are_explained(api):
    assert "no parameter 'privat'" in refused(api.get("/export?privat=false"))
    assert api.get("/export?private=false").status_code == 200
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert "use --json" in refused(api.post("/suggest", content=b'{"title": "Cats"}', headers=form))
