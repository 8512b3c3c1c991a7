from dataclasses import astuple

from sqlalchemy import text

from tests.libraries import copy_clips, edit_sidecar, stored_state


def due(library):
    names = ("extract", "annotate", "rebuild", "keyframes")
    return {name for name, flag in zip(names, astuple(library.pending()), strict=True) if flag}


def test_a_scheduler_that_follows_pending_gets_everything_done_and_then_rests(library, folder, clips):
    library.rebuild(only_if_due=True)
    assert due(library) == set()
    library.ingest(folder)
    assert due(library) == {"extract"}
    library.extract()
    assert due(library) == {"rebuild"}
    library.rebuild(only_if_due=True)
    assert due(library) == {"annotate"}
    library.annotate()
    assert due(library) == set()
    library.remove("cat-1.mp4")
    assert due(library) == {"annotate"}
    library.annotate()
    assert due(library) == set()
    library.ingest(copy_clips(clips, folder, ["bricks", "cell", "grass"]))
    library.extract()
    assert due(library) == {"annotate", "rebuild"}


def test_a_paused_backfill_waits_while_live_uploads_go_on(library, folder, clips):
    library.ingest(folder, backfill=True)
    library.pause_backfill()
    assert "extract" not in due(library)
    library.ingest(clips.new)
    assert (library.extract().videos, library.status().waiting) == (6, 18)
    library.pause_backfill(False)
    assert library.extract().videos == 12


def test_another_application_follows_the_views(learnt, folder):
    copy, cursor = {}, 0

    def follow():
        nonlocal cursor
        with learnt.services.catalog.read() as db:
            changed = "SELECT cursor, video_id, removed FROM suggestion_changes WHERE cursor > :last ORDER BY cursor"
            tags = text("SELECT tag, score FROM suggested_tags WHERE video_id = :id ORDER BY rank")
            changes = db.execute(text(changed), {"last": cursor}).all()
            for change in changes:
                cursor, copy[change.video_id] = change.cursor, [*map(tuple, db.execute(tags, {"id": change.video_id}))]
                if change.removed:
                    del copy[change.video_id]
        return len(changes)

    assert (follow(), copy) == (12, stored_state(learnt))
    learnt.remove("rocket-1.mp4")
    edit_sidecar(folder / "cat-3.mp4", tags=["cat", "pets"])
    learnt.run(folder)
    assert follow() >= 2
    assert (follow(), copy) == (0, stored_state(learnt))


def test_damaged_features_hold_up_no_other_video_and_call_for_no_endless_runs(learnt, clips):
    (pack,) = [stored.key for stored in learnt.services.objects.list("packs/")][:1]
    learnt.rebuild()
    learnt.services.objects.delete([pack])
    learnt.ingest(clips.new)
    learnt.extract()
    assert learnt.annotate() >= 6
    assert "`vidann extract`" in learnt.status().problems[0].reason
    assert due(learnt) == {"extract"}
