"""The chaos runs are too long for the suite. This shows that each of their checks can fail."""

from dataclasses import replace
from random import Random

import pytest
from sqlalchemy import delete, update

from stack.chaos import checks, embedded
from stack.chaos.workload import make_workload
from vidann import Library
from vidann.storage import schema

SETTINGS = {"encoder": "jec", "processes": 1}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chaos")
    workload = make_workload(folder / "clips", Random(1), 4)
    return workload, folder / "home", checks.undisturbed(workload, folder / "home", SETTINGS)


def test_a_lost_upload_decision_and_change_are_each_found(undisturbed):
    workload, home, states = undisturbed
    follower = checks.Follower()
    with Library(home, **SETTINGS) as library:
        assert checks.losses(library, workload, follower) == []
        first = library.changes()[0]
        with library.services.catalog.write() as db:
            db.execute(delete(schema.decisions))
            db.execute(update(schema.changes).where(schema.changes.c.id == first.id).values(cursor=first.cursor - 1))
        faults = " ".join(checks.losses(library, workload, follower))
    for fault in ["was lost", "behind the feed's cursor", "did not tell of the last change"]:
        assert fault in faults

    gone, blamed, *_ = states
    harmed = {video: state for video, state in states.items() if video != gone}
    harmed[blamed] = replace(states[blamed], state="failed", reason="it is no video")
    assert list(checks.unanswered_uploads(harmed, workload)) == [
        f"{gone} is not in the library.",
        f"{blamed} is sound, but failed: it is no video",
    ]


def test_a_tag_or_a_score_that_differs_is_found(undisturbed):
    states = undisturbed[2]
    video = next(state for state in states.values() if state.tags)
    best, *rest = video.tags
    assert not list(checks.differences(states, states))
    for tags in [rest, [replace(best, score=best.score - 0.0002), *rest]]:
        (fault,) = checks.differences(states | {video.id: replace(video, tags=tags)}, states)
        assert fault.startswith(video.id)


def test_a_draft_that_was_left_behind_is_found(tmp_path):
    (draft := tmp_path / "home" / "objects" / "a.pack.1.part").parent.mkdir(parents=True)
    draft.touch()
    assert embedded.strays(tmp_path) == [draft]
