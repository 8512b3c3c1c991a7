"""Each view, as it is used."""

import base64
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from tests.libraries import run_inline, write_manifest
from tests.web.page.browsing import NARROW, WIDE
from tests.web.page.catalogue import BROKEN, MONTAGE, ODD_ID, ODD_TAG, UNPLAYABLE
from vidann import Library

TOKEN = "a-token-that-is-long-enough-for-a-test"
# Each with something that only the filled view has.
VIEWS = [
    ("queue", {}, ".card"),
    ("video", {"id": ODD_ID}, ".similar"),
    ("video", {"id": "long"}, ".player"),
    ("tag", {"tag": "space"}, ".choosable"),
    ("search", {"q": "cat"}, ".card"),
    ("vocabulary", {}, "tbody tr"),
    ("concepts", {}, "tbody tr"),
    ("concept", {"name": "Rocket"}, ".card"),
    ("duplicates", {}, ".pair"),
    ("upload", {}, ".drop"),
    ("evaluation", {}, ".empty"),
    ("system", {}, "tbody tr"),
]


@pytest.mark.parametrize(("theme", "size"), [("light", WIDE), ("dark", NARROW)], ids=["light-wide", "dark-narrow"])
def test_every_view_passes_axe_and_fits_the_screen(tab, theme, size):
    tab.page.emulate_media(color_scheme=theme)
    tab.page.set_viewport_size(size)
    for view, params, filled in VIEWS:
        expect(tab.open(view, **params)).to_be_focused()
        expect(tab.page.locator(filled).first).to_be_visible()
        assert (tab.violations(), tab.overflow()) == ([], 0), view


def test_an_empty_library_says_what_to_do(open_tab, tmp_path):
    with Library(tmp_path / "empty") as library:
        assert library.services  # Makes it.
        tab = open_tab(library)
        for view, advice in [
            ("queue", "vidann run FOLDER"),
            ("vocabulary", "add your own"),
            ("concepts", "vidann concepts train"),
            ("duplicates", "vidann duplicates"),
            ("search", "Describe"),
            ("system", "No file is set aside"),
            ("constructor", "No such view"),
        ]:
            tab.open(view)
            expect(tab.page.locator(".empty")).to_contain_text(advice)
        expect(tab.open("video", id="gone")).to_have_text("Not found")
        tab.forgive("id=gone")


def test_it_works_behind_a_proxys_prefix(tab):
    prefix = f"{tab.url}/some/prefix/"
    tab.page.route(f"{prefix}**", lambda route: route.continue_(url=route.request.url.replace("/some/prefix", "", 1)))
    tab.page.goto(f"{prefix}#/video?id={MONTAGE}")
    expect(tab.page.locator(".similar img").first).to_be_visible()
    assert [url for url in tab.requests if not url.startswith((prefix, "data:"))] == []


def test_a_long_queue_comes_in_pages(tab, library, tmp_path):
    library.ingest(write_manifest(tmp_path / "more.jsonl", [{"id": f"n{n}", "title": f"Cat {n}"} for n in range(50)]))
    library.annotate()
    queued = library.browse.queue(limit=100).items
    tab.open("queue")
    names = tab.page.locator(".card .name")
    assert names.count() < len(queued)
    tab.button("Show more").click()
    expect(names).to_have_text([video.title or video.id for video in queued])
    expect(tab.button("Show more")).to_be_hidden()


def test_search_by_words_a_shot_a_dropped_clip_and_an_image(tab, library, clips):
    def shows(found):
        assert found.moments
        expect(tab.page.locator(".card .name")).to_have_text([moment.title or moment.id for moment in found.moments])

    tab.open("search")
    tab.page.keyboard.type("rocket\n")
    shows(library.search("rocket", top=48))
    tab.page.get_by_label("Category").select_option("Travel")
    expect(tab.page).to_have_url(f"{tab.url}/#/search?q=rocket&category=Travel")

    tab.open("video", id=MONTAGE, at=4)
    tab.press("m")
    shows(library.search(video=MONTAGE, start=4, end=6, top=48))

    clip = clips.tagged / "cat-1.mp4"
    transfer = tab.page.evaluate_handle(
        """encoded => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(atob(encoded), (c) => c.charCodeAt())], "dropped.mp4"));
            return transfer;
        }""",
        base64.b64encode(clip.read_bytes()).decode(),
    )
    tab.page.locator("h1").dispatch_event("drop", {"dataTransfer": transfer})
    shows(library.search(clip=clip, top=48))

    photo = files("vidann.demo") / "photos" / "galaxies.jpg"
    tab.page.locator(".drop input").set_input_files(photo)
    shows(library.search(image=photo, top=48))

    tab.page.locator(".drop input").set_input_files(clip.with_suffix(".json"))
    expect(tab.page.locator("main .alert")).to_be_visible()
    tab.forgive("/search/file")


def test_duplicates_and_concept_hits_lead_to_their_moments(tab, library):
    tab.open("video", id=UNPLAYABLE)
    tab.link("Its duplicates").click()
    expect(tab.page.locator(".pair", has_text="A year in pictures")).to_contain_text("from an old camera")

    tab.open("concepts")
    expect(tab.page.get_by_role("row", name="Unicorn")).to_contain_text("matches 0")
    tab.link("Rocket").click()
    tab.link("0:08–0:10 A year in pictures").click()
    expect(tab.page.locator(".place")).to_contain_text("shot 5 of 5")
    expect(tab.page.locator(".sighting", has_text="Rocket")).to_contain_text("0:08–0:10")


def test_rules_of_the_vocabulary(tab, library):
    def stored(name):
        return next(tag for tag in library.tags() if tag.tag == name)

    tab.open("vocabulary")
    tab.button(f"Block {ODD_TAG}").click()
    expect(tab.button(f"Unblock {ODD_TAG}")).to_be_focused()
    assert stored(ODD_TAG).blocked

    tab.button("Merge tabby").click()
    tab.page.get_by_label("Into").fill("cat")
    tab.press("Enter")
    expect(tab.page.get_by_role("row", name="tabby")).to_contain_text("Merged into cat")
    assert stored("tabby").merged_into == "cat"
    assert tab.violations() == []
    tab.button("Reset tabby").click()
    expect(tab.button("Reset tabby")).to_be_hidden()
    assert stored("tabby").merged_into is None

    tab.page.get_by_label("New tag").fill("zeppelin")
    tab.press("Enter")
    expect(tab.page.locator("tbody th")).to_have_text(["zeppelinAdded"])
    assert stored("zeppelin").added


def test_an_evaluation_is_started_and_its_report_shown(tab):
    tab.open("evaluation")
    tab.button("Start an evaluation").click()
    expect(tab.page.frame_locator("iframe[sandbox='']").locator("table").first).to_be_visible(timeout=200_000)
    assert tab.violations() == []


def test_a_file_that_was_set_aside_is_retried(tab, library):
    tab.open("system")
    expect(tab.page.get_by_role("row", name=BROKEN)).to_contain_text("It is not a video")
    tab.button(f"Retry {BROKEN}").click()
    expect(tab.page.get_by_text("No file is set aside")).to_be_visible()
    assert library.show(BROKEN).state == "waiting"


def test_an_upload_gets_suggestions_from_its_title_and_then_its_pictures(tab, library, clips):
    tab.open("upload")
    tab.page.locator(".drop input").set_input_files(clips.new / "upload-5.mp4")
    tab.page.get_by_label("Title").fill("My tabby cat & a #rocket")
    tab.page.get_by_role("button", name="tabby").click()
    tab.page.keyboard.type(", a&b")
    tab.button("Upload").click()
    expect(tab.page.get_by_text("waiting for its suggestions")).to_be_visible()
    library.run()
    expect(tab.page.locator(".player")).to_be_visible()
    expect(tab.page.locator(".tags li").first).to_be_visible()
    video = library.show(tab.page.locator(".details code").inner_text())
    assert (video.title, video.uploader_tags, video.private) == ("My tabby cat & a #rocket", ("tabby", "a&b"), False)


def test_logging_in_and_a_session_that_ends_mid_review(open_tab, library):
    with run_inline(Library(library.settings.home, api_token=TOKEN)) as guarded:
        tab = open_tab(guarded)
        page, token = tab.page, tab.page.get_by_label("Token")
        page.goto(f"{tab.url}/#/video?id={MONTAGE}")
        token.fill("a guess")
        tab.press("Enter", "Escape")
        expect(page.get_by_role("dialog")).to_contain_text("not this server's token")
        assert tab.violations() == []
        token.fill(TOKEN)
        tab.button("Log in").click()
        page.wait_for_function("() => document.querySelector('video')?.videoWidth > 0")
        assert TOKEN not in page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])")

        page.context.clear_cookies()
        tab.press("a")
        token.fill(TOKEN)
        tab.press("Enter")
        tab.saved()
        assert len(library.show(MONTAGE).accepted) == 1
        tab.button("Log out").click()
        expect(token).to_be_visible()
        tab.forgive("401")
