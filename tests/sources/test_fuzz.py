"""Damages good input for each parser. Set FUZZ_ROUNDS and FUZZ_SEED for a longer or another run."""

import gzip
import io
import json
import math
import os
import random
import re
from contextlib import suppress
from dataclasses import astuple

import pytest
from fastapi import HTTPException
from hypothesis import example, given
from hypothesis import strategies as st

from tests.sources.reading import write
from tests.sources.test_manifests import FORMS
from vidann.concepts.query import parse_query
from vidann.concepts.trec import run_lines
from vidann.core.errors import VidannError
from vidann.export.folder import file_name
from vidann.review.pages import read_cursor
from vidann.sources import (
    Files,
    SourceOptions,
    SourceReport,
    concepts,
    container_metadata,
    lists,
    locations,
    read_source,
    trec,
)
from vidann.sources.announced import families_of
from vidann.sources.buckets import _header_text
from vidann.sources.renditions import kin_name
from vidann.sources.segments import playlist_shapes
from vidann.sources.spreadsheets import as_text_cell, from_text_cell
from vidann.sources.tags import read_tags
from vidann.sources.times import MAX_SECONDS, Times
from vidann.web.ranges import ranged

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "200"))
PIECES = [
    piece.encode()
    for piece in (
        *"\"'\\,;|\t\n\r\0[]{}():#=-+%&.? é猫٣²\ufeff\u2028\x85\x1a\x1c",
        *("id", "tags", "path", "private", "null", "true", "NaN", "1e999", "9" * 30, '"|"', '"id":', '"tags":', "../"),
        *("\\ud800", "\\u0000", "\\u", "\\N{", "\\U99999999", "%ff", "%00", "=?utf-8?b?", "?=", "s3://", "escaped:"),
    )
]


def damaged(*samples):
    chance = random.Random(os.environ.get("FUZZ_SEED", "0"))
    for _ in range(ROUNDS):
        sample = chance.choice(samples)
        data = bytearray(sample.encode() if isinstance(sample, str) else sample)
        for _ in range(chance.randint(1, 4)):
            at, other = chance.randint(0, len(data)), chance.randint(0, len(data))
            piece = chance.choice(PIECES)
            put_in = chance.choice([piece, piece, piece, b"", piece * 1100, chance.randbytes(1), data[other:][:30]])
            data[at : at + chance.choice([0, 0, 0, 1, 1, 5, 40])] = put_in
        yield bytes(data)


def texts(*samples):
    """As a command line or a file name gives them."""
    return (data.decode(errors="surrogateescape") for data in damaged(*samples))


def assert_storable(*values):
    text = json.dumps(values, ensure_ascii=False, default=list, allow_nan=False)
    assert not re.search(r"(?<!\\)(\\\\)*\\u0000|[\ud800-\udfff]", text)


def check_reading(source):
    uploads, report = {}, SourceReport()
    for upload in read_source(str(source), SourceOptions(), report, Files(), lambda _: False):
        uploads[upload.id] = upload.metadata and astuple(upload.metadata)
    assert uploads or report.problems or report.notes
    assert "" not in uploads
    assert_storable(uploads, report.problems, report.notes, report.columns, report.private_ids)


@pytest.mark.parametrize("ending", ["json", "jsonl", "csv", "tsv", "txt", "gz"])
def test_manifests(tmp_path, ending):
    name = "m.jsonl.gz" if ending == "gz" else f"m.{ending}"
    write(tmp_path, ["clips/é.mp4"])
    for data in damaged(*(content for form, content in FORMS.items() if form.endswith(f".{ending}"))):
        check_reading(write(tmp_path, {name: data}) / name)


def test_sidecars(tmp_path):
    write(tmp_path, ["a.mp4"])
    flat = '{"id": "a", "title": "T", "tags": "[\'a\', \'b\']", "categories": ["c"], "availability": "public"}'
    nested = '[{"id": 7, "snippet": {"tags": [{"name": "x"}]}, "channel": {"id": 1.0}, "status": {"private": 1}}]'
    for data in damaged(flat, nested):
        check_reading(write(tmp_path, {"a.json": data}))


LISTS = {
    concepts.read_concepts: 'name,query,category,max_videos,max_seconds\nShip,ship & (a | b) -toy,-,"1,200",1:30\n',
    concepts.read_judgements: "video;start;end;concept;judgement\na;0,5;0:01:02;ship;+1\nb;1e1;20 s;ship;no\n",
    concepts.read_reference_shots: "shot\tvideo\tstart\tend\ns1\ta\t0\t4.5\n\tb\t1 200\t1300\n",
    lists.read_decisions: "id,tag,decision\na,'=x,accept\nb,y,undo\n",
    lists.read_terms: 'id,label,synonyms\n1,"Smith, John",a|b\n',
    trec.read_qrels: "# judged\n1 0 a%20b 1\n1 0 c -1\n",
    trec.read_run: "1 Q0 a 1 0.5 run\n1 Q0 b 2 1e-3 run\n",
}


@pytest.mark.parametrize("reader", LISTS, ids=lambda reader: reader.__name__)
def test_lists(tmp_path, reader):
    for data in damaged(LISTS[reader]):
        report = SourceReport()
        with suppress(VidannError):
            rows = reader(str(write(tmp_path, {"list.csv": data}) / "list.csv"), SourceOptions(), Files(), report)
            found = rows if isinstance(rows, dict) else [astuple(row) for row in rows]
            assert found or report.problems
            assert_storable(found, report.problems, report.notes)


def test_lists_of_words(tmp_path):
    for data in damaged('Tag\nbig wave;;\n"Smith, ""J"""\n'):
        with suppress(VidannError):
            assert_storable(lists.read_words(str(write(tmp_path, {"w.csv": data}) / "w.csv"), SourceOptions(), Files()))


def test_tags_in_cells_and_containers():
    for text in texts('["a", "b"]', "['a\\n', \"b\"]", '{a,"b c"}', "#a #b", '"a"|"b"', 'a,"b, c"', "Made with Lavf1"):
        with suppress(VidannError):
            tags = read_tags([text], None)
            assert_storable(tags)
            assert read_tags([list(tags)], None) == tags
        assert_storable(astuple(container_metadata({"keywords": text, "title": text})))


def test_times():
    for text in texts("83.5", "1:02:03,25", "1,200.5", "1e3 s"):
        with suppress(VidannError):
            assert 0 <= Times().seconds(start=text)[0] <= MAX_SECONDS


def test_queries():
    for text in texts('ship & (queen | "big freedom") -toy', "a OR NOT (b AND -c) d"):
        with suppress(VidannError):
            assert parse_query(text).text == text


def test_ranges():
    stream = type("Named", (io.BytesIO,), {"name": "a.mp4"})
    for data in damaged("bytes=0-9", "bytes=-5", "bytes=95-"):
        with suppress(HTTPException):
            told = ranged(stream(bytes(100)), {"range": data.decode("latin-1")}).headers
            first, last, size = map(int, re.findall(r"\d+", told.get("content-range", "0-99/100")))
            assert 0 <= first <= last < size == 100
            assert int(told["content-length"]) == last - first + 1


def test_cursors():
    for text in texts("0.5,17"):
        with suppress(VidannError):
            assert all(map(math.isfinite, read_cursor(text, 2, 10)))


def test_object_metadata():
    for data in damaged("=?UTF-8?B?0LrQuNC90L4=?= x", "=?iso-8859-1?q?caf=E9?=", "кино"):
        assert isinstance(_header_text(data.decode("latin-1")), str)


@pytest.mark.parametrize("value", ["=?utf-8?b?Q?=", "=?utf\0?q?a?="])
def test_object_metadata_that_only_looks_encoded_stays_as_it_is(value):
    assert _header_text(value) == value


def test_a_backslash_that_escapes_nothing_stays_in_its_tag():
    assert read_tags(["['a\\猫', '\\d']"], None) == ("a\\猫", "\\d")


def test_playlists():
    for text in texts('#EXT-X-TARGETDURATION:4\n#EXT-X-MAP:URI="init.mp4"\nlow/a%20b1.ts?x=1\nhttp://h/b2.ts\n'):
        assert all(playlist_shapes("", map(locations.as_id, text.splitlines())))


def test_names():
    for name in texts("talk_1080p.h264.mp4", "Café (4K).info.json", "a/../b.f251.webm"):
        name = name[:1024].replace("\0", "")
        video_id = locations.as_id(name)
        assert_storable(video_id, locations.from_path(f"/{name}"), families_of(video_id), kin_name(video_id))
        assert locations.as_id(video_id) == video_id
        assert locations.to_path(locations.from_path(f"/{name}")) == f"/{name}"
        assert not {"", ".", ".."} & set(file_name(video_id).split("/"))


tags = st.lists(st.text("ab é猫,;|'\"\\#[]{}", min_size=1).map(str.strip).filter(bool), unique=True)


@given(tags, st.sampled_from([json.dumps, repr, ascii, lambda items: repr(tuple(items))]))
def test_a_printed_list_of_tags_is_read_back(items, printed):
    assert read_tags([printed(items)], None) == tuple(items)


@example("\n=")
@given(st.text("a'=+-@;\t\r\n "))
def test_the_guard_against_formulas_comes_off_again(text):
    assert from_text_cell(as_text_cell(text)) == text


@given(st.integers(0, MAX_SECONDS * 100))
def test_a_written_time_is_read_back(hundredths):
    minutes, rest = divmod(hundredths, 6000)
    clock = f"{minutes // 60}:{minutes % 60:02}:{rest / 100:05.2f}"
    assert Times().seconds(start=clock, end=f"{hundredths / 100:.2f}".replace(".", ",")) == [hundredths / 100] * 2


@given(st.lists(st.text("a é猫%20#\n\x1c\xa0\u2028", min_size=1), min_size=1, unique=True))
def test_a_written_run_is_read_back(tmp_path_factory, shots):
    lines = run_lines(shots[0], [(shot, 0.5) for shot in shots], "a run")
    path = write(tmp_path_factory.getbasetemp(), {"run.gz": gzip.compress("\n".join(lines).encode())}) / "run.gz"
    read_back = trec.read_run(str(path), SourceOptions(), Files(), SourceReport())
    assert {topic: list(scores) for topic, scores in read_back.items()} == {shots[0]: shots}
