"""What the keyboard and the bulk view store, and that no decision is lost."""

from playwright.sync_api import expect

from tests.web.page.catalogue import MARKUP, MONTAGE, ODD_ID, ODD_TAG, TEXT_ONLY

DECISIONS = "**/api/v1/decisions"


def suggested(library, video):
    return [tag.tag for tag in library.show(video).tags]


def decided(library, video):
    state = library.show(video)
    return set(state.accepted), set(state.rejected)


def test_accept_reject_add_and_undo_from_the_keyboard(tab, library):
    first, second, _, fourth, *_ = suggested(library, MONTAGE)
    tab.open("video", id=MONTAGE)
    tab.press("a", "r", "j", "a")
    tab.saved()
    assert decided(library, MONTAGE) == ({first, fourth}, {second})

    tab.press("u", "t")
    tab.page.keyboard.type("espr")
    expect(tab.page.get_by_role("option")).to_have_text(["espresso3 videos"])
    assert tab.violations() == []
    tab.press("ArrowDown", "Enter", "t")
    tab.page.keyboard.type("a run, quaint?")  # Nearly every letter is a shortcut.
    tab.press("Enter")
    tab.saved()
    assert decided(library, MONTAGE) == ({first, "espresso", "a run, quaint?"}, {second})

    tab.page.reload()
    expect(tab.button(f"Reject {second}")).to_have_attribute("aria-pressed", "true")
    tab.button(second).focus()
    tab.press("u")
    tab.saved()
    assert decided(library, MONTAGE)[1] == set()


def test_next_and_previous_follow_the_filtered_queue(tab):
    tab.open("queue")
    tab.page.get_by_label("Category").focus()
    tab.page.get_by_label("Category").select_option("Travel")
    expect(tab.page.locator(".card")).to_have_count(2)
    expect(tab.page.get_by_label("Category")).to_be_focused()
    first, second = tab.page.locator(".card .name").all_inner_texts()
    tab.link("Start reviewing").click()
    for key, title in (("Shift", first), ("n", second), ("n", second), ("p", first)):
        tab.press(key)
        expect(tab.page.locator("main:not([aria-busy]) h1")).to_have_text(title)
    expect(tab.page.locator("h1")).to_be_focused()
    tab.open("video", id=TEXT_ONLY)  # A detour keeps the place.
    tab.press("n")
    expect(tab.page.locator("h1")).to_have_text(second)
    tab.page.locator(".back").click()
    expect(tab.page.get_by_label("Category")).to_have_value("Travel")


def test_shortcuts_can_be_switched_off_and_a_held_key_decides_once(tab, library):
    first, *_ = suggested(library, MONTAGE)
    tab.open("video", id=MONTAGE)
    for _ in range(3):
        tab.page.keyboard.down("a")
    tab.press("Control+a", "?", "r")
    assert tab.violations() == []
    tab.page.get_by_label("Use single-key shortcuts").uncheck()
    tab.press("Escape", "r")
    tab.saved()
    assert decided(library, MONTAGE) == ({first}, set())


def test_one_tag_in_bulk(tab, library):
    videos = [video.id for video in library.browse.suggested("space").items]
    assert len(videos) >= 3
    tab.open("tag", tag="space")
    tab.press("j", "r")
    tab.page.get_by_label("Select all undecided").check()
    tab.button("Accept").click()
    tab.saved()
    assert [decided(library, video) for video in videos] == [(set(), {"space"})] + [({"space"}, set())] * len(
        videos[1:]
    )
    assert tab.violations() == []

    tab.press("u", "x", "r")
    tab.saved()
    assert [decided(library, video) for video in videos] == [(set(), {"space"})] * 2 + [(set(), set())] * len(
        videos[2:]
    )


def test_markup_stays_text_and_survives_addresses(tab, library):
    page = tab.page
    tab.open("queue", category=MARKUP)
    expect(page.locator(".card .name")).to_have_text([MARKUP])
    page.locator(".card a").click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.reload()
    expect(page.locator(".details")).to_contain_text(ODD_ID)
    page.wait_for_function("() => document.querySelector('video')?.videoWidth > 0")
    assert page.title() == f"{MARKUP} · vidann"
    tab.press("t")
    page.keyboard.type(f"{MARKUP}\n")
    expect(page.locator(".toast")).to_have_text(f"Accepted {MARKUP}")
    assert page.locator("main b, main i, img[src=x]").count() == 0

    tab.open("video", id="odd", tag=ODD_TAG)
    expect(page.locator(".similar")).to_contain_text(MARKUP)
    assert page.locator("main b, main i, img[src=x]").count() == 0
    tab.link("Review across videos").click()
    expect(page.locator("h1")).to_have_text(ODD_TAG)
    tab.button(f"Accept for {MARKUP} again").click()
    tab.saved()
    assert (decided(library, ODD_ID), decided(library, "odd")) == (({MARKUP}, set()), ({ODD_TAG}, set()))


def test_a_decision_shows_at_once_and_later_ones_wait_for_it(tab, library):
    first, *_ = suggested(library, MONTAGE)
    held = []
    tab.page.route(DECISIONS, lambda route: route.continue_() if held else held.append(route))
    tab.open("video", id=MONTAGE)
    tab.press("a", "u", "r")
    tab.open("video", id=TEXT_ONLY)
    tab.open("video", id=MONTAGE)
    expect(tab.button(f"Reject {first}")).to_have_attribute("aria-pressed", "true")
    assert decided(library, MONTAGE) == (set(), set())
    held[0].continue_()
    tab.saved()
    assert decided(library, MONTAGE) == (set(), {first})


def test_decisions_outlive_an_outage_and_a_reload(tab, library):
    first, second, *_ = suggested(library, MONTAGE)
    asked = []
    tab.page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    tab.page.route(DECISIONS, lambda route: route.abort())
    tab.open("video", id=MONTAGE)
    tab.press("a", "r")
    expect(tab.page.locator("#unsaved")).to_contain_text("2 decisions not saved yet")
    tab.page.reload()
    expect(tab.page.locator("#unsaved")).to_contain_text("2 decisions not saved yet")
    assert asked == ["beforeunload"]
    tab.page.unroute(DECISIONS)
    tab.saved()
    assert decided(library, MONTAGE) == ({first}, {second})
    expect(tab.page.locator("#unsaved")).to_be_empty()
    tab.forgive("/decisions")


def test_a_refused_decision_is_shown_and_holds_up_no_other(tab, library):
    removed, *others = [video.id for video in library.browse.suggested("space").items]
    tab.open("tag", tag="space")
    library.remove(removed)
    tab.page.get_by_label("Select all undecided").check()
    tab.press("a")
    alert = tab.page.locator("#unsaved")
    expect(alert).to_contain_text("refused 1 decision")
    expect(tab.page.locator(".card").first.get_by_text("Not saved")).to_be_visible()
    with tab.page.expect_response(lambda response: response.status >= 400):
        tab.button("Retry").click()
    expect(alert).to_contain_text(removed)
    assert tab.violations() == []
    tab.button("Discard").click()
    tab.saved()
    assert all(decided(library, video) == ({"space"}, set()) for video in others)
    tab.forgive("/decisions")


def test_a_slow_answer_does_not_replace_a_newer_view(tab):
    held = []
    tab.open("system")
    tab.page.route("**/api/v1/queue*", lambda route: held.append(route))
    with tab.page.expect_request("**/api/v1/queue*") as slow:
        tab.press("q")
    tab.link("Concepts").click()
    expect(tab.page.locator("h1")).to_have_text("Concepts")
    held[0].continue_()
    assert slow.value.response() is None
    expect(tab.page.locator("h1")).to_have_text("Concepts")
