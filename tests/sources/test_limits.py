"""Input past each limit, read by a process whose memory and CPU time are capped."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.sources.reading import read, write
from vidann.sources import limits

MEMORY_BYTES, CPU_SECONDS = 2 << 30, 60
CAPPED = f"""
import resource, sys
from vidann.sources import Files, SourceOptions, SourceReport, read_source
resource.setrlimit(resource.RLIMIT_AS, ({MEMORY_BYTES},) * 2)
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS},) * 2)
report = SourceReport()
print([upload.id for upload in read_source(sys.argv[1], SourceOptions(), report, Files(), bool)], *report.problems)
"""
PAST = limits.MAX_RECORD + 1
FIRST = '{"id": "a"}\n'


def bomb(start, repeated):
    """Ten gigabytes in ten megabytes."""
    return gzip.compress(start.encode()) + gzip.compress(repeated.encode() * (10**6 // len(repeated))) * 10**4


CASES = {
    "line.jsonl": (lambda: FIRST + "x" * PAST, "line 2 is longer than the limit"),
    "string.json": (lambda: f'[{FIRST}, {{"title": "' + "x" * 2 * PAST, "longer than the limit"),
    "open-quote.csv": (lambda: 'id,title\na,\nb,"' + ("x" * 99 + "\n") * (PAST // 99), "row on line 3 is longer"),
    "lines.jsonl.gz": (lambda: bomb(FIRST, " " * 9 + "\n"), "times its size"),
    "spaces.json.gz": (lambda: bomb(f"[{FIRST}", " "), "times its size"),
    "rows.csv.gz": (lambda: bomb("id,title\na,\n", " " * 20 + ",\n"), "times its size"),
    "nested.jsonl": (lambda: FIRST + '{"a":' * 10**6, "nested too deeply"),
    "nested.json": (lambda: f"[{FIRST}," + "[" * 10**6, "nested too deeply"),
    "number.jsonl": (lambda: FIRST + '{"id": ' + "9" * 10**6 + "}", "too long a number"),
    "wide.csv": (lambda: "id" + ",x" * 10**6 + "\na\n", "columns, and the limit"),
    "tags.csv": (lambda: "id,tags\nb," + "x|" * 10**6, "list of tags has"),
    "sidecar/a.json": (lambda: " " * PAST, "sidecar is longer than the limit"),
    "playlist/a.m3u8": (lambda: "#EXT-X-TARGETDURATION:4\n" + "1" * 10**6, "['a.mp4']"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's.")
@pytest.mark.parametrize("name", CASES)
def test_far_past_a_limit(tmp_path, name):
    make, said = CASES[name]
    path = write(tmp_path, {name: make()}) / name
    source = write(path.parent, ["a.mp4"]) if "/" in name else path
    done = subprocess.run([sys.executable, "-c", CAPPED, source], capture_output=True, text=True, check=False)
    path.unlink()
    assert (done.returncode, done.stderr) == (0, "")
    assert said in done.stdout


@pytest.mark.parametrize(
    ("limit", "row"),
    [
        (limits.MAX_ID_BYTES, lambda n: {"id": "é" + "x" * (n - 2)}),
        (limits.MAX_NAME, lambda n: {"title": "猫" * n}),
        (limits.MAX_NAME, lambda n: {"category": "猫" * n}),
        (limits.MAX_NAME, lambda n: {"group": "猫" * n}),
        (limits.MAX_DESCRIPTION, lambda n: {"description": "猫" * n}),
        (limits.MAX_TAG, lambda n: {"tags": ["猫" * n]}),
        (limits.MAX_TAGS, lambda n: {"tags": list(range(n))}),
    ],
)
def test_a_field_may_reach_its_limit_and_not_pass_it(tmp_path, limit, row):
    lines = "".join(json.dumps({"id": n} | row(n)) + "\n" for n in (limit, limit + 1))
    uploads, report = read(write(tmp_path, {"m.jsonl": lines}) / "m.jsonl")
    assert len(uploads) == 1
    (problem,) = report.problems
    assert "line 2: " in problem
    assert f"{limit:,}" in problem


def test_a_repetitive_export_is_no_bomb(tmp_path):
    description = " ".join(f"word{n}" for n in range(600))
    lines = "".join(json.dumps({"id": n, "description": description}) + "\n" for n in range(2000))
    uploads, report = read(write(tmp_path, {"m.jsonl.gz": gzip.compress(lines.encode())}) / "m.jsonl.gz")
    assert (len(uploads), report.problems) == (2000, [])
