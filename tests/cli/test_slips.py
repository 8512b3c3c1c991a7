"""The slips that people make are named, and change nothing."""

import re

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from tests.libraries import write_manifest
from vidann import Library, SourceOptions
from vidann.cli import app
from vidann.core.errors import InputError, LibraryError, NotFound, UsageError


def vidann(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDANN_HOME", str(tmp_path / "library"))
    with Library() as library:
        library.ingest(write_manifest(tmp_path / "list.jsonl", [{"id": "trips/a.mp4", "category": "Sport"}]))
        yield library


def commands(command, *words):
    yield words
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, *words, name)


def test_no_help_is_cut_short_or_garbled():
    for words in commands(get_command(app)):
        shown = CliRunner().invoke(app, [*words, "-h"], terminal_width=78).stdout
        assert shown.startswith("Usage:")
        assert not re.search(r"[a-z,]\.\.\.$|\[\[|\.\.\.[]}]", shown, re.MULTILINE), shown


@pytest.mark.parametrize("step", ["extract", "rebuild", "annotate"])
def test_a_step_starts_no_library_in_a_misspelt_home(tmp_path, step):
    with Library(tmp_path / "libary") as library, pytest.raises(LibraryError, match="no library"):
        getattr(library, step)()
    assert not (tmp_path / "libary").exists()


def test_a_path_completed_by_the_shell_is_answered_with_the_id(library):
    with pytest.raises(NotFound, match=r"Did you mean 'trips/a.mp4'"):
        library.show("/mnt/videos/trips/a.mp4")


def test_an_unknown_verdict_is_not_stored_as_a_rejection(library):
    with pytest.raises(InputError, match="'accepted' is no verdict"):
        library.decide([("trips/a.mp4", "surfing", "accepted")])
    assert not library.show("trips/a.mp4").rejected


def test_a_pattern_is_not_taken_letter_by_letter():
    with pytest.raises(UsageError, match="tuples"):
        SourceOptions(exclude="*.avi")


def test_rules_for_tags_say_what_they_changed(library):
    assert "Blocked 'ice', 'cream'" in vidann("tags", "block", "ice", "cream").stderr
    for command, tag in (("unblock", "ice"), ("reset", "cream")):
        done, undone = vidann("tags", command, tag, "icecreme").stderr.splitlines()
        assert (f"'{tag}'" in done, "icecreme" in done, "left alone: 'icecreme'" in undone) == (True, False, True)


def test_a_category_that_no_video_has_is_named(library):
    assert "Did you mean 'Sport'?" in vidann("export", "--category", "sport").stderr
    assert "Did you mean 'Sport'?" in vidann("search", "waves", "--category", "sport").stderr
    assert not vidann("export", "--category", "Sport").stderr


def test_a_report_with_nowhere_to_go_is_refused_before_the_work(library, tmp_path):
    with pytest.raises(UsageError, match="folder that exists"):
        vidann("evaluate", "--report", str(tmp_path / "absent" / "report.html"))


def test_ctrl_c_says_how_to_go_on(library, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Library, "extract", interrupt)
    done = vidann("extract")
    assert (done.exit_code, "the same command goes on" in done.stderr) == (130, True)
