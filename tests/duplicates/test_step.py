from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.duplicates.footage import codes, moving, noisy, pairs, put, save
from tests.libraries import write_manifest
from vidann.cli import app
from vidann.concepts.definitions import Concept
from vidann.core.errors import InputError, LibraryError
from vidann.core.uploads import Metadata
from vidann.models.tagger import Tagger
from vidann.pipeline.copies import indexing
from vidann.pipeline.copies import step as copies
from vidann.pipeline.copies.comparing import MOST_PARTNERS
from vidann.pipeline.rebuild import teachers
from vidann.storage import identities, prints, videos

# For the tests that run no statement that the others do not run in PostgreSQL.
embedded = pytest.mark.parametrize("open_library", ["sqlite"], indirect=True)


def runs(library):
    with library.services.catalog.read() as db:
        return prints.runs(db)


def stored_keys(library):
    return [stored.key for stored in library.services.objects.list("prints/")]


def set_private(library, video_id, private):
    with library.services.catalog.write() as db:
        (key,) = identities.find(db, "id", [video_id])
        videos.edit(db, key, replace(videos.metadata_of(videos.describe(db, [key])[key]), private=private), 1)


def connected(links):
    family = set(next(iter(links)))
    while more := {video for link in links if family.intersection(link) for video in link} - family:
        family |= more
    return family


@embedded
def test_only_new_videos_are_compared_and_batching_changes_nothing(library, open_library):
    made = {f"v{n}": codes(n, 30) for n in range(8)}
    made |= {f"part{n}": noisy(codes(n, 30)[n : n + 10], n) for n in (1, 6)} | {"whole": codes(3, 30)}
    together = open_library("together")
    put(together, made)
    for name in np.random.default_rng(0).permutation(list(made)).tolist():
        put(library, {name: made[name]})
        assert library.find_copies() == 1
    assert pairs(together) == {("part1", "v1"), ("part6", "v6"), ("whole", "v3")}
    assert all(list(library.duplicates(name)) == list(together.duplicates(name)) for name in made)
    assert len(runs(library)) == len(stored_keys(library)) <= 4
    library.services.runner.ran.clear()
    assert library.find_copies() == 0
    assert not library.services.runner.ran


def test_private_and_removed_videos_go_at_once(library):
    put(library, {name: noisy(codes(0), seed) for seed, name in enumerate("abcd")}, d=Metadata(private=True))
    assert pairs(library) == {("b", "a"), ("c", "a"), ("c", "b")}
    set_private(library, "a", True)
    assert pairs(library, refresh=False) == {("c", "b")}
    assert not pairs(library, video_id="a", refresh=False)
    library.remove("b")
    assert not pairs(library, refresh=False) | pairs(library)
    set_private(library, "d", False)
    assert pairs(library) == {("d", "c")}
    with pytest.raises(InputError, match="'b'"):
        library.duplicates("b")


def test_collection_purges_the_index_and_spares_the_rest(open_library):
    library = open_library(grace_seconds=0)
    put(library, {"a": codes(0), "b": codes(1)})
    library.find_copies()
    library.remove("a")
    library.collect()
    (part,) = indexing.open_runs(library.services, runs(library))
    assert set(part.serials.tolist()) == {2}
    assert len(stored_keys(library)) == 1


@embedded
def test_a_replaced_file_is_compared_again(library, tmp_path):
    for name, seed, scale in (("a", 1, 1), ("b", 2, 1), ("c", 1, 0.8)):
        save(tmp_path / "videos" / f"{name}.mp4", moving(seed, 4), scale=scale)
    library.run(tmp_path / "videos")
    assert pairs(library, refresh=False) == {("c.mp4", "a.mp4")}
    save(tmp_path / "videos" / "c.mp4", moving(2, 4), scale=0.8)
    library.ingest(tmp_path / "videos")
    assert not pairs(library)
    library.extract()
    assert pairs(library) == {("c.mp4", "b.mp4")}


@embedded
def test_many_copies_make_few_pairs_and_outlive_the_first_ones(library):
    names = [f"copy{n:02}" for n in range(60)]
    put(library, {name: noisy(codes(0), seed % 3) for seed, name in enumerate(names)})
    assert connected(found := pairs(library)) == set(names)
    assert len(found) <= MOST_PARTNERS * len(names)
    library.remove(*names[:10])
    assert connected(pairs(library)) == set(names[10:])


@embedded
def test_a_title_sequence_after_a_cold_open_is_no_duplicate(library):
    title = codes(99, 8)
    put(library, {f"episode{n}": np.vstack([codes(n, 10 + n), title, codes(50 + n, 40)]) for n in range(6)})
    assert not pairs(library)


def test_a_compilation_has_all_its_sources_and_pages_keep_them_together(library):
    put(library, {f"source{n:02}": codes(n, 120) for n in range(20)})
    put(library, {"mix": np.vstack([codes(n, 120)[50:60] for n in range(20)]), "next": codes(0, 120)[100:120]})
    page = list(library.duplicates(limit=3))
    assert [(each.id, each.other) for each in page] == [("mix", f"source{n:02}") for n in range(20)]
    assert [each.start for each in page] == pytest.approx(range(0, 100, 5), abs=0.5)
    assert pairs(library, after="mix", limit=3) == {("next", "source00")}


@pytest.mark.parametrize(
    ("open_library", "damage"),
    [("postgresql", None), ("sqlite", b""), ("sqlite", b"\xff" * 100)],
    ids=["missing", "empty", "garbled"],
    indirect=["open_library"],
)
def test_a_lost_index_is_made_again(library, damage):
    put(library, {"a": codes(0), "b": codes(1)})
    library.find_copies()
    (key,) = stored_keys(library)
    library.services.objects.delete([key])
    if damage is not None:
        library.services.objects.put(key, damage)
    put(library, {"c": noisy(codes(0), 0)})
    assert pairs(library) == {("c", "a")}


@embedded
@pytest.mark.parametrize("task", ["index_prints", "merge_prints", "compare_prints"])
def test_two_runs_at_once_and_a_removal_between_tasks(library, task):
    put(library, {"a": codes(0), "b": codes(1)})
    library.find_copies()
    put(library, {"c": noisy(codes(0), 0), "d": noisy(codes(1), 0)})
    library.services.runner.before[task] = lambda: (library.find_copies(), library.remove("b"), library.collect())
    assert [(each.id, each.other) for each in library.duplicates()] == [("c", "a")]
    assert sum(run.size for run in runs(library)) == 60


def test_copies_are_one_user_of_a_tag_and_keep_their_snapshot_s_group(library, monkeypatch):
    made = {f"v{n}": codes(n) for n in range(4)} | {f"copy{n}": noisy(codes(0), n) for n in range(4)}
    tags = {name: Metadata(tags=("common", "copied" if "copy" in name else "other")) for name in made}
    put(library, made, **tags)
    learnt, asked = {}, {}
    lesson = teachers.Teacher.lesson
    monkeypatch.setattr(teachers.Teacher, "lesson", lambda one: learnt.update([one[:2]]) or lesson(one))
    assert library.rebuild().published
    assert {tag.tag for tag in library.tags()} == {"common", "other"}
    assert len(set(learnt.values())) == 4

    def suggest(tagger, batch, *arguments, original=Tagger.suggest, **options):
        asked.update((video.key, video.group) for video in batch)
        return original(tagger, batch, *arguments, **options)

    library.remove("v0")
    library.find_copies()
    library.concepts().train([Concept("common", "common")])
    monkeypatch.setattr(Tagger, "suggest", suggest)
    library.annotate()
    assert asked == {key: group for key, group in learnt.items() if key != 1}


@embedded
def test_a_large_backlog_does_not_hold_up_a_rebuild(library, monkeypatch, caplog):
    monkeypatch.setattr(copies, "CATCH_UP_VIDEOS", 2)
    put(library, {f"v{n}": codes(0) for n in range(3)})
    library.rebuild()
    assert "compare_prints" not in library.services.runner.ran
    assert "have not been compared" in caplog.text
    with pytest.raises(LibraryError, match="no tagged videos"):
        library.evaluate()
    assert "compare_prints" in library.services.runner.ran


@embedded
def test_a_backlog_is_worked_off_a_part_at_a_time(library):
    put(library, {f"v{n}": noisy(codes(n % 3), n) for n in range(5)})
    assert [library.find_copies(2) for _ in range(4)] == [2, 2, 1, 0]
    assert pairs(library, refresh=False) == {("v3", "v0"), ("v4", "v1")}


@embedded
def test_run_shows_suggestions_though_comparing_fails_or_is_interrupted(library, tmp_path, monkeypatch):
    def fail(error):
        raise error

    put(library, {"a": codes(0), "copy": noisy(codes(0), 0)})
    rows = [{"id": f"t{n}", "title": "Surfing at dawn", "tags": ["surfing"]} for n in range(4)]
    manifest = write_manifest(tmp_path / "rows.jsonl", [*rows, {"id": "untagged", "title": "Surfing"}])
    monkeypatch.setattr("vidann.cli.steps.open_library", lambda: nullcontext(library))
    before = library.services.runner.before
    before["index_prints"] = lambda: fail(RuntimeError("The rebuild's own comparison fails."))
    before["compare_prints"] = lambda: fail(KeyboardInterrupt())
    done = CliRunner().invoke(app, ["run", str(manifest), "--json"])
    assert (done.exit_code, done.stdout.count('"state": "annotated"')) == (130, 5)
    assert CliRunner().invoke(app, ["run", str(manifest)]).exit_code == 0
    assert pairs(library, refresh=False) == {("copy", "a")}
