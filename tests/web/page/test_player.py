import pytest
from playwright.sync_api import expect

from tests.web.page.catalogue import MONTAGE, TEXT_ONLY, UNPLAYABLE


def test_a_tag_lights_its_spans_and_shows_similar_videos(tab, library):
    page, video = tab.page, library.show(MONTAGE)
    tab.open("video", id=MONTAGE)
    line = page.locator(".timeline").bounding_box()
    assert sum(bool(tag.evidence.seconds) for tag in video.tags) >= 2
    for tag in video.tags:
        expect(page.locator(".reasons h2")).to_have_text(f"Why {tag.tag}")
        titles = [library.show(similar.id).title or similar.id for similar in tag.evidence.videos]
        expect(page.locator(".similar .name")).to_have_text(titles)
        boxes = [span.bounding_box() for span in page.locator(".lit").all()]
        edges = [edge - line["x"] for box in boxes for edge in (box["x"], box["x"] + box["width"])]
        seconds = [edge / line["width"] * video.duration for edge in edges]
        assert seconds == pytest.approx([time for span in tag.evidence.seconds for time in span], abs=0.05)
        tab.press("j")


def test_the_file_plays_from_the_moment_in_the_address(tab):
    tab.open("video", id=MONTAGE, at=6)
    expect(tab.page.locator(".place")).to_contain_text("shot 4 of 5")
    tab.press("[")
    tab.page.wait_for_function("() => Math.abs(document.querySelector('video').currentTime - 4) < 0.2")
    tab.press("w")
    tab.page.wait_for_function("() => document.querySelector('video').currentTime > 4.3")


def test_keyframes_stand_in_for_a_file_that_cannot_be_played(tab):
    tab.open("video", id=UNPLAYABLE, at=0)
    expect(tab.page.get_by_text("keyframes stand in")).to_be_visible()
    pictures = set()
    for shot in (1, 2, 3):
        keyframe = tab.page.get_by_alt_text(f"Keyframe of shot {shot} of 5")
        assert keyframe.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
        pictures.add(tab.page.request.get(keyframe.evaluate("image => image.src")).body())
        tab.press("]")
    assert len(pictures) == 3
    assert tab.violations() == []


def test_a_video_that_is_text_only_has_no_player(tab):
    tab.open("video", id=TEXT_ONLY)
    expect(tab.page.locator(".reasons")).to_contain_text("This video's words")
    expect(tab.page.locator(".similar img").first).to_be_visible()
    tab.press("w", "m", "]", "e")
    assert tab.page.locator(".player").count() == 0
