import shutil

import numpy as np
import pytest

from tests.libraries import copy_clips, edit_sidecar, run_inline, stored_state, write_manifest
from tests.search.stock import random_rows, stock
from vidann import Library
from vidann.concepts.definitions import Concept
from vidann.core.errors import LibraryError
from vidann.core.uploads import Metadata
from vidann.features.summaries import unit
from vidann.pipeline.rebuild import teachers
from vidann.pipeline.tasks import TASKS
from vidann.storage.indexes import open_root

STAGES = [name for name, task in TASKS.items() if task.queue == "build" and not task.function.startswith("copies.")]


def keys_under(library, prefix):
    return [stored.key for stored in library.services.objects.list(prefix)]


def test_a_library_with_nothing_to_learn_says_so_and_does_not_try_again(library, clips):
    run = library.run(clips.new, clips.tagged / "cat-1.mp4")
    assert "nothing to learn" in run.rebuilt.message
    assert (run.annotated, library.snapshots(), keys_under(library, "snapshots/")) == (None, [], [])
    library.services.runner.ran.clear()
    assert library.run(clips.new).rebuilt == run.rebuilt
    assert library.services.runner.ran == []
    assert library.run(clips.tagged / "cat-2.mp4").annotated == 8


def test_a_rebuild_is_due_when_a_tenth_has_changed(learnt, folder, clips):
    assert not learnt.run(clips.new).rebuilt.published
    edit_sidecar(folder / "cat-1.mp4", title="One of twelve")
    assert not learnt.run(folder).rebuilt.published
    learnt.remove("cat-2.mp4")
    assert learnt.rebuild(only_if_due=True).published


def test_text_alone_is_learnt_from(library, tmp_path):
    rows = [{"id": f"s{n}", "title": "Surfing big waves", "tags": ["surf", "ocean"]} for n in range(3)]
    rows += [{"id": f"k{n}", "title": "Baking bread", "tags": ["kitchen", "dough"]} for n in range(3)]
    library.run(write_manifest(tmp_path / "list.jsonl", [*rows, {"id": "new", "title": "Waves at dawn"}]))
    suggested = {tag.tag for tag in library.show("new").tags}
    assert {"surf", "ocean"} <= suggested
    assert "dough" not in suggested


def test_the_result_depends_on_neither_chunks_nor_shards_nor_order(learnt, open_library, folder, monkeypatch):
    monkeypatch.setattr(teachers, "PAGE", 2)
    monkeypatch.setattr(teachers, "CHUNK_VIDEOS", 4)
    other = open_library("other", shards=3)
    other.run(*sorted(folder.glob("*.mp4"), reverse=True))
    assert (other.services.runner.ran.count("bin"), other.snapshots()[0].shards) == (3, 3)
    expected = stored_state(learnt)
    assert stored_state(other).keys() == expected.keys()
    for video_id, tags in stored_state(other).items():
        assert dict(tags) == pytest.approx(dict(expected[video_id]), abs=1e-3)


def test_nor_does_it_where_the_index_is_approximate_and_channels_repeat_their_tags(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    topics = random_rows(random, 12)
    vectors = {f"v{n}": unit(topics[n % 12] + 3 * random_rows(random, 36)) for n in range(300)}
    said = {f"v{n}": Metadata(tags=(f"t{n % 12}", f"u{n % 4}")[: n % 5], group=f"c{n % 36}") for n in range(300)}
    states = []
    for ids in (list(vectors), random.permutation(list(vectors)).tolist()):
        with run_inline(Library(tmp_path / ids[0], processes=1)) as library:
            stock(library, {name: np.vstack([vectors[name], -vectors[name][:9]]) for name in ids}, **said)
            library.rebuild()
            library.annotate()
            states.append(stored_state(library))
            assert open_root(library.services.objects, library.snapshots()[0]).tree.leaves > 100
        monkeypatch.setattr(teachers, "PAGE", 70)
        monkeypatch.setattr(teachers, "CHUNK_VIDEOS", 70)
    assert sum(map(len, states[0].values())) > 100
    for name in vectors:
        assert dict(states[1][name]) == pytest.approx(dict(states[0][name]), abs=1e-3)


def test_a_rebuild_that_fails_at_any_stage_leaves_nothing(learnt):
    def interrupt():
        raise KeyboardInterrupt

    learnt.concepts().train([Concept("cat", "cat")])
    before = (learnt.snapshots(), keys_under(learnt, "snapshots/"))
    for stage in STAGES:
        learnt.services.runner.before[stage] = interrupt
        with pytest.raises(KeyboardInterrupt):
            learnt.rebuild()
        assert (learnt.snapshots(), keys_under(learnt, "snapshots/")) == before
        assert keys_under(learnt, "scratch/") == []


def test_of_two_racing_rebuilds_one_is_published(learnt, open_library):
    results = []
    learnt.services.runner.before["fit"] = lambda: results.append(open_library().rebuild())
    results.append(learnt.rebuild())
    assert [result.published for result in results] == [True, False]
    assert learnt.status().snapshot == results[0].snapshot


@pytest.mark.parametrize("stage", ["sample", "bin", "fit"])
def test_a_rebuild_survives_removal_replacement_and_collection(learnt, open_library, folder, clips, stage):
    def interfere():
        other = open_library(grace_seconds=0)
        other.remove("cat-1.mp4")
        shutil.copy(clips.new / "upload-5.mp4", folder / "cat-2.mp4")
        other.ingest(folder)
        other.extract()
        assert other.collect().compacted_packs

    learnt.services.runner.before[stage] = interfere
    assert learnt.rebuild().published
    assert learnt.annotate() == 11


def test_a_rollback_redoes_suggestions_and_holds_publishing(learnt, folder, clips):
    first, before = learnt.status().snapshot, stored_state(learnt)
    second = learnt.run(copy_clips(clips, folder, ["galaxies"])).rebuilt.snapshot
    assert learnt.rollback().id == first
    assert learnt.annotate(refresh=0) == 16
    assert {key: tags for key, tags in stored_state(learnt).items() if key in before} == before
    held = learnt.rebuild()
    assert (held.published, learnt.status().snapshot) == (False, first)
    assert learnt.rebuild(only_if_due=True).snapshot is None
    assert {snapshot.id: snapshot.state for snapshot in learnt.snapshots()}[second] == "withdrawn"
    assert learnt.publish().id == held.snapshot
    assert learnt.rebuild().published


def test_there_is_no_rollback_from_the_first_snapshot(learnt):
    with pytest.raises(LibraryError, match="no such earlier snapshot"):
        learnt.rollback()


def test_a_damaged_snapshot_is_refused_and_a_rebuild_mends_it(learnt, open_library, clips):
    (shard,) = [key for key in keys_under(learnt, "snapshots/") if "shard" in key]
    learnt.services.objects.put(shard, learnt.services.objects.get(shard)[:-1] + b"?")
    fresh = open_library()
    with pytest.raises(LibraryError, match="damaged"):
        list(fresh.suggest(clips.new))
    assert [check.name for check in fresh.doctor() if not check.ok] == ["snapshot"]
    fresh.rebuild()
    assert len(list(fresh.suggest(clips.new))) == 6
