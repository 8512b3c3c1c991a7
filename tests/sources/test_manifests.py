import csv
import gzip
import io
import json
from itertools import chain

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.sources.reading import read, write
from vidann.core.uploads import Metadata
from vidann.sources import limits
from vidann.sources.report import MAX_MESSAGES

ROWS = [
    {"id": "007", "path": "clips/é.mp4", "title": 'Surf, "big"', "tags": ["surf", "Earth, Wind"], "private": True},
    {"id": "b", "title": "Words", "group": "c1"},
]
LINES = "".join(f"{json.dumps(row)}\n" for row in ROWS)
TABLE = 'id,path,title,tags,group,private\n007,clips/é.mp4,"Surf, ""big""","surf|Earth, Wind",,true\nb,,Words,,c1,\n'
FORMS = {
    "m.jsonl": LINES,
    "windows.ndjson": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "m.JSONL.gz": gzip.compress(LINES.encode()),
    "lines.json": LINES,
    "array.json": json.dumps(ROWS),
    "pretty.json.gz": gzip.compress(json.dumps(ROWS, indent=2).encode()),
    "wrapped.json": json.dumps({"count": 2, "videos": ROWS}),
    "typed.json": LINES.replace(', "title"', ',\n "title"'),
    "jq.jsonl": "".join(json.dumps(row, indent=2) + "\n" for row in ROWS),
    "m.csv": TABLE,
    "m.csv.gz": gzip.compress(TABLE.encode()),
    "unicode text.txt": (
        'ID\tPath\tTitle\tTags\tGroup\tPrivate\r\n007\tclips\\é.mp4\t"Surf, ""big"""\t"surf|Earth, Wind"\t\tTRUE\r\n'
        "b\t\tWords\t\tc1\tFALSE\r\n"
    ).encode("utf-16"),
    "powershell.jsonl.gz": gzip.compress(LINES.encode("utf-16")),
    "big-endian.json": ("\ufeff" + json.dumps(ROWS, ensure_ascii=False)).encode("utf-16-be"),
    "joined.csv": TABLE.replace("\nb,", '\n\ufeff"ID",path,title,tags,group,private\nb,'),
    "guarded.csv": TABLE.replace("007", '="007"'),
    "playlist.json": json.dumps({"id": "PL", "tags": [], "_type": "playlist", "entries": ROWS}),
    "decomposed.csv": TABLE.replace("é", "e\u0301"),
    "excel.csv": "\ufeffsep=;\r\nVideos, by id;;\r\n;;\r\nVideo ID;File Path;TITLE;Keywords;Channel;Private;\r\n"
    '007;clips\\é.mp4;"Surf, ""big""";"surf; Earth, Wind";;WAHR;\r\n;;;;;;\r\nb;;Words;;c1;FALSCH;\r\n',
    "unquoted.tsv": 'id\tpath\ttitle\ttags\tchannel_id\tvisibility\n007\t./clips/é.mp4\tSurf,\xa0"big"\t'
    "['surf', 'Earth, Wind']\t\\N\tunlisted\nb\tNULL\tWords\t[]\tc1\tpublic\n",
}


def read_text(folder, name, content, **options):
    return read(write(folder, {name: content}) / name, **options)


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_uploads(tmp_path, name):
    uploads, report = read_text(write(tmp_path, ["clips/é.mp4"]), name, FORMS[name])
    assert report.problems == []
    assert {id_: upload.metadata for id_, upload in uploads.items()} == {
        "007": Metadata(title='Surf, "big"', tags=("surf", "Earth, Wind"), private=True),
        "b": Metadata(title="Words", group="c1"),
    }
    assert (uploads["007"].file.size, uploads["b"].file, report.text_only) == (1, None, 1)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"id": "x", "tags": [}', "not valid JSON"),
        ('["x"]', "the row is a list"),
        ('{"title": "x"}', "no id and no path"),
        ('{"id": "x", "ID": "y"}', "could be the id"),
        *((json.dumps({"id": id_}), "a spreadsheet") for id_ in ("#NAME?", "#¿NOMBRE?", "1E+11", 1.5e18)),
        ('{"id": "x", "channel": "1,2E+11"}', "a spreadsheet has replaced the group"),
        ('{"id": "x", "tags": "#NAME?"}', "a spreadsheet has replaced the tags"),
        ('{"id": "x", "path": "gone.mp4"}', "gone.mp4 does not exist"),
        ('{"id": "x", "path": "a\\u0000.mp4"}', "does not exist"),
        ('{"id": "x", "path": "\\ud800.mp4"}', "\\ud800.mp4"),
        ('{"id": "x", "path": "."}', "is a folder"),
        ('{"id": "x", "path": "https://example.invalid/a.mp4"}', "https:// addresses cannot be read"),
        ('{"id": "x", "tags": [["a"]]}', "not text"),
        ('{"id": "x", "private": "maybe"}', "whether the video is private"),
        ('{"id": "x", "private": "N/A"}', "whether the video is private"),
        ('{"id": "x", "privacy": 1}', "whether the video is private"),
        ('{"id": "x", "public": ""}', "whether the video is private"),
        (json.dumps({"id": "é" * limits.MAX_ID_BYTES}), "limit"),
        (json.dumps({"id": "x", "title": "t" * (limits.MAX_NAME + 1)}), "limit"),
        (json.dumps({"id": "x", "tags": ["t" * (limits.MAX_TAG + 1)]}), "limit"),
        (json.dumps({"id": "x", "tags": list(range(limits.MAX_TAGS + 1))}), "limit"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_row_is_reported_by_line_and_the_rest_go_on(tmp_path, row, cause):
    uploads, report = read_text(tmp_path, "m.jsonl", f'{{"id": "a"}}\n\n{row}\n{{"id": "b"}}\n')
    assert list(uploads) == ["a", "b"]
    (problem,) = report.problems
    assert problem.startswith(f"{tmp_path / 'm.jsonl'}, line 3: ")
    assert cause in problem
    assert not report.incomplete


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"x,a, b,false", "4 cells"),
        (b"x,title", "2 cells"),
        (b"2-Jan,title,false", "may have made the date"),
        (b'x,"a" b,false', "quote is out of place"),
        (b'x,"never closed,false\ny,"t",false', "up to line 5"),
        (b"x,caf\xe9,false", "--encoding"),
    ],
)
def test_a_bad_row_of_a_table_is_never_misread(tmp_path, row, cause):
    uploads, report = read_text(tmp_path, "m.csv", b'id,title,private\na,"two\nlines",\n' + row + b"\nb,,\n")
    assert list(uploads) == ["a", "b"]
    (problem,) = report.problems
    assert "line 4: " in problem
    assert cause in problem


@pytest.mark.parametrize(
    ("name", "content", "kept", "cause"),
    [
        ("m.csv", "", [], "is empty"),
        ("m.csv", "code,words\n1,a\n", [], "--column id=HEADER"),
        ("m.csv", "id,Title,title\n1,a,b\n", [], "could be the title"),
        ("m.csv", "id\na\n".encode("utf-16")[:-1], [], "not valid utf-16"),
        ("m.csv", "\n" * 60 + "id\na\n", [], "no header"),
        ("m.csv", "id,title\na,x\nTitle,ID\ny,b\n", ["a"], "line 3 starts a table with other columns"),
        ("m.xlsx", b"PK", [], "Save its sheet as CSV"),
        ("m.json", '[{"id": "a"}],\n{"id": "b"}', ["a"], "more JSON follows"),
        ("m.json", '{"items": [{"id": "a"}], "videos": [{"id": "b"}]}', ["a"], "more JSON follows"),
        ("m.csv.gz", "id\na\n", [], "gzip"),
        ("m.json", '[{"id": "a"},\n{"id": ', ["a"], "from line 2 on"),
        ("m.json", '{"items": [{"id": "a"}]}\n{"items": [{"id": "b"}]}', ["a"], "more JSON follows"),
        ("m.json", '[{"id": "a"},', ["a"], "never closed"),
        ("m.json", '[{"id": "a"}]\n[{"id": "b"}]', ["a"], "more JSON follows"),
    ],
)
def test_a_manifest_that_cannot_be_read_to_the_end_is_incomplete(tmp_path, name, content, kept, cause):
    uploads, report = read_text(tmp_path, name, content)
    assert list(uploads) == kept
    (problem,) = report.problems
    assert name in problem
    assert cause in problem
    assert report.incomplete == {str(tmp_path / name)}


def test_two_quotes_that_pair_up_by_chance_join_no_rows_in_silence(tmp_path):
    uploads, report = read_text(tmp_path, "m.tsv", 'id\ttitle\na\t"open\nb\tplain\nc\t7"\nd\tlast\n')
    assert list(uploads) == ["d"]
    assert "line 2: a quote is out of place, so nothing up to line 4" in report.problems[0]


def test_a_refused_row_still_makes_its_video_private(tmp_path):
    uploads, report = read_text(tmp_path, "m.csv", "id,tags,private\na,#NAME?,yes\nb,#NAME?,no\n")
    assert (uploads, report.private_ids) == ({}, {"a"})


def test_a_byte_order_mark_outranks_the_encoding_option(tmp_path):
    uploads, _ = read_text(tmp_path, "m.csv", "\ufeffid\né\n", encoding="cp1252")
    assert list(uploads) == ["é"]


def test_an_array_streams_and_keeps_count_of_lines(tmp_path, monkeypatch):
    monkeypatch.setattr("vidann.sources.json_rows.MAX_RECORD", 60)
    monkeypatch.setattr("vidann.sources.json_rows._BLOCK", 7)
    rows = [{"id": str(n), "title": "t" * (n % 20)} for n in range(100)] + [{"id": "z", "title": "t" * 200}]
    uploads, report = read_text(tmp_path, "m.json", json.dumps(rows, indent=1))
    assert [upload.origin.rpartition(" ")[2] for upload in uploads.values()] == [str(2 + 4 * n) for n in range(100)]
    assert "from line 402 on, nothing could be read: the row is longer than the limit" in report.problems[0]


def test_options_describe_another_systems_export(tmp_path):
    write(tmp_path, ["media/a.mp4"])
    table = "Nr;Datei;Wörter;tags\n1;a.mp4;café/a,b;no\n".encode("cp1252")
    columns = {"id": "nr", "path": "Datei", "tags": "Wörter"}
    options = {"tag_separator": "/", "encoding": "cp1252", "root": str(tmp_path / "media")}
    uploads, report = read_text(tmp_path, "m.csv", table, columns=columns, **options)
    assert (uploads["1"].metadata.tags, uploads["1"].file.size) == (("café", "a,b"), 1)
    assert report.columns == {str(tmp_path / "m.csv"): {"id": "Nr", "path": "Datei", "tags": "Wörter"}}


def test_a_misspelt_column_takes_no_row_but_a_rare_one_is_found(tmp_path):
    lines = "".join(f'{{"id": {n}}}\n' for n in range(1500)) + '{"id": "z", "secret": true}\n'
    uploads, report = read_text(tmp_path, "m.jsonl", lines, columns={"private": "secrit"})
    assert not uploads
    assert "--column private=secrit" in report.problems[0]
    assert read(tmp_path / "m.jsonl", columns={"private": "secret"})[0]["z"].metadata.private


def test_rows_without_ids_go_by_their_paths_and_are_filtered_before_any_file_is_sought(tmp_path):
    write(tmp_path, ["a/1.mp4", "a/2.mp4"])
    table = f"id,path\n,a\\1.mp4\n,{tmp_path / 'a' / '2.mp4'}\n,b/gone.mp4\nb,\nc,\n"
    uploads, report = read_text(tmp_path, "m.csv", table, exclude=("b",))
    assert {id_: upload.named for id_, upload in uploads.items()} == {"a/1.mp4": False, "a/2.mp4": False, "c": True}
    assert (report.problems, report.filtered) == ([], 2)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (['"a"|"b, c"', '"d, e"'], [("a", "b, c"), ("d, e",)]),
        (['"a, b"', '"c,""d, e"""'], [("a", "b"), ("c", "d, e")]),
        (['"""a|b"""', '"""[none]"""'], [("a", "b"), ()]),
        (['"{a,""b c""}"', "#a #b", "C#"], [("a", "b c"), ("a", "b"), ("C#",)]),
        (['"[a, b]"', "\"('a', 'b')\"", "\"{'a'}\"", "[MV]"], [("a", "b"), ("a", "b"), ("a",), ("[MV]",)]),
        (["猫、犬", "a、a、"], [("猫", "犬"), ("a",)]),
    ],
)
def test_one_tag_separator_serves_a_whole_table(tmp_path, cells, expected):
    uploads, _ = read_text(tmp_path, "m.csv", "id,tags\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells)))
    assert [upload.metadata.tags for upload in uploads.values()] == expected


def test_tags_in_several_columns_are_joined_and_short_rows_are_mentioned(tmp_path):
    uploads, report = read_text(tmp_path, "m.csv", "id,Tag 1,Tag 2\na,x,y\nb,z\n")
    assert [upload.metadata.tags for upload in uploads.values()] == [("x", "y"), ("z",)]
    assert "line 3 is the first with too few cells" in report.notes[0]


def test_an_answer_from_youtubes_api(tmp_path):
    item = {"id": "a", "snippet": {"tags": ["x"], "channelId": "c"}, "status": {"privacyStatus": "private"}}
    uploads, _ = read_text(tmp_path, "m.json", json.dumps({"kind": "list", "items": [item]}, indent=1))
    assert uploads["a"].metadata == Metadata(tags=("x",), group="c", private=True)


def test_text_is_safe_to_store(tmp_path):
    uploads, _ = read_text(tmp_path, "m.jsonl", json.dumps({"id": "e\u0301", "title": "\x1b[32ma\0b\ud83d"}))
    assert uploads["\u00e9"].metadata.title == "ab"


def test_problems_are_all_counted_but_not_all_kept(tmp_path):
    _, report = read_text(tmp_path, "m.jsonl", "x\n" * (MAX_MESSAGES + 5))
    assert (len(report.problems), report.problem_count) == (MAX_MESSAGES, MAX_MESSAGES + 5)


words = st.text("ab,;|\t\n\"' é猫", max_size=12).map(str.strip)


@given(st.lists(st.tuples(words, words), min_size=1, max_size=5), st.sampled_from(",;\t"), st.sampled_from([0, 1]))
@settings(max_examples=300)
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, cells, delimiter, quoting):
    table = io.StringIO()
    rows = [("id", "title", "description"), *((number, *pair) for number, pair in enumerate(cells))]
    csv.writer(table, delimiter=delimiter, quoting=quoting).writerows(rows)
    uploads, report = read_text(tmp_path_factory.getbasetemp(), "written.csv", table.getvalue())
    # With tabs, a cell whose every line looks like a row is refused as ambiguous.
    assume(not (delimiter == "\t" and report.problems and any("\n" in cell and "\t" in cell for cell in chain(*cells))))
    assert [(upload.metadata.title, upload.metadata.description) for upload in uploads.values()] == cells
