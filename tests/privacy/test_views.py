from sqlalchemy import text

from tests.libraries import cited, stored_state
from tests.pipeline.conftest import folder, learnt, library, open_library  # noqa: F401
from vidann import Library
from vidann.settings import EMBEDDED


def test_the_view_of_suggestions_hides_what_the_api_does(learnt):  # noqa: F811
    def in_view():
        with learnt.services.catalog.read() as db:
            return set(map(tuple, db.execute(text("SELECT video_id, tag FROM suggested_tags"))))

    def in_api():
        return {(video_id, tag) for video_id, tags in stored_state(learnt).items() for tag, _ in tags}

    assert in_view() == in_api()
    with learnt.services.catalog.write() as db:  # As an ingest does, which leaves the stored rows to the annotation.
        for video_id in cited(learnt.show("cat-1.mp4")):
            db.execute(text("UPDATE videos SET private = true WHERE id = :id"), {"id": video_id})
        stored = db.scalar(text("SELECT count(*) FROM suggestions"))
    assert in_view() == in_api()
    assert 0 < len(in_view()) < stored


def test_no_sqlite_view_has_an_operator_that_came_with_3_38(tmp_path):
    """An earlier SQLite could not open the file at all."""
    with Library(tmp_path, **EMBEDDED) as new, new.services.catalog.read() as db:
        views = db.scalars(text("SELECT sql FROM sqlite_master WHERE type = 'view'")).all()
    assert views
    assert not [view for view in views if "->" in view]
