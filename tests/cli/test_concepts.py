import pytest

from tests.cli.test_commands import records, vidann
from tests.libraries import copy_clips


def test_from_a_preview_to_a_scored_trec_run(clips, tmp_path):
    home = ["--home", tmp_path / "library"]
    vidann("run", copy_clips(clips, tmp_path / "videos"), *home)
    assert "^" in vidann("concepts", "preview", "cat & (pets", *home, status=1).stderr
    shown = vidann("concepts", "preview", "cat -funny", "--sheet", tmp_path / "sheet.html", *home)
    assert "cat (3)" in shown.stdout
    assert (tmp_path / "sheet.html").read_text().count("<img ") == 3

    (tmp_path / "concepts.csv").write_text("Name;Query\nTabby cat;cat\nUnicorn;unicorn\nBroken;a |\n")
    trained = vidann("concepts", "train", tmp_path / "concepts.csv", *home, status=1)
    assert "Unicorn has no detector" in trained.stderr
    assert "concepts.csv, line 4" in trained.stderr
    assert [(each["name"], each["videos"]) for each in records("concepts", *home)] == [("Tabby cat", 4), ("Unicorn", 0)]
    assert "Tabby cat" in vidann("show", "cat-1.mp4", *home).stdout

    (tmp_path / "run").write_text(vidann("concepts", "rank", "--trec", *home).stdout)
    (tmp_path / "qrels").write_text("".join(f"Tabby%20cat 0 cat-{n}.mp4_1 1\n" for n in (1, 2, 3, 4)))
    scored = records("concepts", "score", tmp_path / "run", tmp_path / "qrels")
    assert [(each["topic"], each["average_precision"]) for each in scored] == [("Tabby cat", 1), ("all", 1)]
    vidann("concepts", "remove", "unicorn", *home)
    assert "4 of 12 videos" in vidann("concepts", "evaluate", "--folds", "100", *home).stdout


def test_inferred_average_precision_is_trec_evals(real_data):
    files = [real_data / "infap" / name for name in ["results.test", "qrels.rel_level"]]
    scored = records("concepts", "score", *files, "--level", "2")
    found = [each["inferred_average_precision"] for each in scored]
    assert found == pytest.approx([0.0003, 0.4175, 0.1200, 0.1792], abs=5e-5)
