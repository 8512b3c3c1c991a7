"""Private and removed videos show nowhere that they must not, through any command, route, export or view."""

import re
import shutil

import pytest
from sqlalchemy import text
from typer.main import get_command

from tests.libraries import InlineRunner, write_manifest
from tests.privacy import marked
from tests.privacy.marked import PRIVATE, REMOVED
from tests.privacy.sweep import ELSEWHERE, LOOKING, ROUTES, TELLING_NOTHING, WORKING, Sweep
from tests.web.serving import calling
from vidann import Library
from vidann.cli import app
from vidann.core.errors import UsageError
from vidann.library import base
from vidann.storage import identities
from vidann.storage.packs import read_pieces
from vidann.web.app import API, create_app

NOWHERE = {PRIVATE: set(), REMOVED: set()}
SEEN_WHILE_PUBLIC = {
    *("show", "suggest", "search", "duplicates", "export", "tags list", "concepts preview", "concepts rank"),
    *("GET /video", "GET /video/suggestions", "GET /queue", "GET /tags", "GET /concept/hits", "GET /search"),
    *("GET /duplicates", "GET /export", "GET /evaluation/report", "POST /suggest", "POST /suggest/file"),
    *("POST /search/file", "file html", "file json", "file vtt", "view suggested_tags"),
}


@pytest.fixture(scope="module", autouse=True)
def _inline():
    """Every library that a command opens runs its tasks in this process."""

    def open_inline(*arguments, opened=base.open_services):
        services, runner = opened(*arguments), InlineRunner()
        runner.services = services
        object.__setattr__(services, "runner", runner)
        return services

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(base, "open_services", open_inline)
        yield


@pytest.fixture(scope="module")
def filled(clips, tmp_path_factory, _inline):
    folder = tmp_path_factory.mktemp("marked")
    with Library(folder / "home", processes=1) as library:
        marked.fill(library, clips, folder / "videos")
    return folder


@pytest.fixture
def library(filled, tmp_path):
    with Library(shutil.copytree(filled / "home", tmp_path / "home"), processes=1, grace_seconds=0) as library:
        yield library


@pytest.fixture
def sweep(library, clips, tmp_path):
    with calling(library) as client:
        yield Sweep(library, client, clips.new / "upload-1.mp4", tmp_path)


def test_every_command_and_route_is_in_the_sweep(library):
    def names(command, path=()):
        own = getattr(command, "commands", None)
        return {name for word in own for name in names(own[word], (*path, word))} if own else {" ".join(path)}

    assert names(get_command(app)) == {*LOOKING, *dict(WORKING), *ELSEWHERE}
    paths = create_app(library).openapi()["paths"]
    routes = {f"{method.upper()} {path.removeprefix(API)}" for path in paths for method in paths[path]}
    assert routes == {*ROUTES, *TELLING_NOTHING}


def test_the_marks_are_gone_at_once_and_after_a_rollback_and_a_rebuild(library, sweep):
    before = sweep.sightings()
    assert before[PRIVATE] == SEEN_WHILE_PUBLIC
    assert before[REMOVED] == SEEN_WHILE_PUBLIC | {"GET /categories", "view concept_hits", "view tag_decisions"}

    with Library(library.settings.home) as another:  # The server is not told.
        marked.hide(another)
    assert sweep.sightings() == NOWHERE
    for step in ("snapshots rollback", "rebuild", "snapshots publish"):
        assert not re.search(f"{PRIVATE}|{REMOVED}", sweep.command(step, "--json"))
        assert step == "rebuild" or sweep.sightings() == NOWHERE, step

    assert library.show(marked.ids(PRIVATE)[0]).tags
    gone = {"id": marked.ids(REMOVED)[0]}
    for path in ("/video", "/video/file", "/video/thumbnail", "/video/shots", "/video/suggestions", "/duplicates"):
        assert sweep.client.get(path, params=gone).status_code in (404, 410)
    assert sweep.client.get("/duplicates", params={"id": marked.ids(PRIVATE)[0]}).json()["items"] == []


def test_no_command_that_works_on_the_library_tells_of_them(library, sweep, tmp_path):
    (tmp_path / "decisions.jsonl").write_text('{"id": "upload-1.mp4", "tag": "cat", "decision": "accept"}\n')
    (tmp_path / "terms.jsonl").write_text('{"id": "t1", "label": "cat"}\n')
    (tmp_path / "concepts.csv").write_text("name,query\nEye,retina\n")
    marked.hide(library)
    told = {name: sweep.command(name, arguments) for name, arguments in WORKING}
    told["report"] = (tmp_path / "out/report.html").read_text()
    assert "Word by word" in told["report"]
    assert [name for name, said in told.items() if re.search(f"{PRIVATE}|{REMOVED}", said)] == []


def test_a_private_videos_decisions_are_not_counted_and_the_feed_tells_of_it(library):
    cursor = library.changes()[-1].cursor
    assert library.browse.tags("coffee").items[0].accepted == 6
    marked.hide(library)
    assert library.browse.tags("coffee").items[0].accepted == 0
    assert {change.id for change in library.changes(cursor)} >= marked.MARKED.keys()


@pytest.mark.parametrize("how", ["remove", "edit", "register", "ingest"])
def test_a_tag_that_only_they_taught_goes_although_it_cites_no_video(library, how):
    """As when its name fits the picture."""
    with library.services.catalog.write() as db:
        db.execute(text("""UPDATE suggestions SET evidence = '{"seconds": [[0, 1]], "videos": [], "words": []}'"""))
        db.execute(text("UPDATE annotations SET cites = x''"))

    def suggested():
        return {tag.tag.lower() for tag in library.show("upload-1.mp4").tags}

    assert suggested() >= {f"{PRIVATE}tag", "coffee"}
    for video_id in marked.ids(PRIVATE):
        if how == "remove":
            library.remove(video_id)
        elif how == "edit":
            library.edit(video_id, private=True)
        elif how == "register":
            library.register(video_id, private=True)
        else:
            library.ingest(
                write_manifest(library.settings.home.with_name("m.jsonl"), [{"id": video_id, "private": True}])
            )
    if how == "ingest":
        library.annotate(refresh=0)
    assert f"{PRIVATE}tag" not in suggested()
    assert "coffee" in suggested()


def test_a_purge_leaves_the_id_and_within_days_no_snapshot_holds_more(library, sweep, filled):
    def traces():
        files = [path for path in library.settings.home.rglob("*") if path.is_file()]
        found = {(path, what) for path in files for what, data in secrets.items() if data in path.read_bytes()}
        return {("snapshot" if "snapshots" in path.parts else path.suffix, what) for path, what in found}

    def age(days):
        with library.services.catalog.write() as db:
            older = "started_at = started_at - :by, published_at = published_at - :by"
            db.execute(text(f"UPDATE snapshots SET {older}"), {"by": days * 24 * 3600 + 1})

    services = library.services
    with services.catalog.write() as db:
        keys = list(identities.find(db, "id", marked.ids(REMOVED)))
        row = {"id": marked.ids(REMOVED)[0], "title": f"{REMOVED}row"}
        db.execute(text("INSERT INTO uploads (id, title, taken) VALUES (:id, :title, true)"), row)
    shared = {"title", "tag", "accepted"}
    words = (*shared, "id", "alone", "description", "category", "group", "path", "row")
    secrets = {word: f"{REMOVED}{word}".encode() for word in words}
    for section in ("rows", "fingerprints", "thumbnails"):
        pieces = read_pieces(services.catalog, services.objects, library.status().encoder, section, keys)
        secrets |= {f"{section} {stored.video}": piece for stored, piece in pieces}
    sweep.command("evaluate", "--folds 2 --report {out}/report.html")
    assert {what for _, what in traces()} == secrets.keys()

    sweep.command("remove --purge", " ".join(marked.ids(REMOVED)[1:]))
    library.publish(library.rebuild().snapshot)
    assert library.remove(marked.ids(REMOVED)[0]) == []
    library.collect()
    ids = {(".sqlite", "id"), (".journal", "id")}
    assert traces() == ids | {("snapshot", word) for word in shared}

    assert not library.rebuild(only_if_due=True).snapshot
    age(1)
    assert library.rebuild(only_if_due=True).published
    age(6)
    library.collect()
    assert len(library.snapshots()) > 1
    assert library.rebuild().published  # which must not start the week anew
    age(1)
    library.collect()
    assert traces() == ids


@pytest.mark.parametrize("command", ["evaluate --report", "concepts rank --sheet"])
def test_a_page_replaces_only_a_page(sweep, tmp_path, command):
    (tmp_path / "concepts.csv").write_text("name,query")
    with pytest.raises(UsageError, match="would be replaced"):
        sweep.command(command, "{lists}/concepts.csv")
    assert (tmp_path / "concepts.csv").read_text() == "name,query"
