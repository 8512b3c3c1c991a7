import pytest

from tests.buckets import catalogued
from tests.sources.reading import write
from vidann import Library
from vidann.core.errors import InputError
from vidann.pipeline.concepts.defining import with_keys
from vidann.sources import Files, SourceOptions, SourceReport
from vidann.sources.concepts import read_reference_shots
from vidann.sources.lists import read_decisions, read_terms, read_words


def words(folder, name, content):
    return read_words(str(write(folder, {name: content}) / name), SourceOptions(), Files())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("typed.txt", "café\n\n Smith, John\n"),
        ("unicode.txt", 'café\t\r\n"Smith, John"\t\r\n'.encode("utf-16")),
        ("excel.csv", '\ufeffTags;\r\ncafé;\r\n;\r\n"Smith, John";\r\n'),
    ],
)
def test_a_column_of_words(tmp_path, name, content):
    assert words(tmp_path, name, content) == ["café", "Smith, John"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("w.csv", "a\nb,12\n", "line 2 may be several cells"), ("w.txt", "\n", "no line"), ("w.xlsx", "PK", "as CSV")],
)
def test_what_is_no_column_of_words_is_refused(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        words(tmp_path, name, content)


@pytest.mark.parametrize("reader", [read_decisions, read_terms])
@pytest.mark.parametrize("content", ["", "id,tag,decision\n"])
def test_a_list_with_no_rows_is_a_problem(tmp_path, reader, content):
    report = SourceReport()
    assert not list(reader(str(write(tmp_path, {"l.csv": content}) / "l.csv"), SourceOptions(), Files(), report))
    assert "no row is filled in" in report.problems[0]


def test_a_list_names_videos_exactly_or_else_as_windows_would(tmp_path):
    folder = write(tmp_path / "videos", {"clips/a.mp4": "1", " b.mp4": "2", "b.mp4": "3"})
    path = write(tmp_path, {"shots.csv": 'video,start,end\nclips\\a.mp4 ,0,1\n" b.mp4",0,1\nb.mp4,0,1\nc,0,1\n'})
    report = SourceReport()
    shots = read_reference_shots(str(path / "shots.csv"), SourceOptions(), Files(), report)
    with Library(tmp_path / "library") as library:
        library.ingest(folder)
        ids = {row.key: row.id for row in catalogued(library).values()}
        with library.services.catalog.read() as db:
            assert [ids[key] for key, _ in with_keys(db, shots, report)] == ["clips/a.mp4", " b.mp4", "b.mp4"]
    (problem,) = report.problems
    assert "line 5: the library has no video 'c'" in problem
