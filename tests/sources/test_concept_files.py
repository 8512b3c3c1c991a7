from dataclasses import astuple
from pathlib import Path

import pytest

from vidann.concepts.definitions import Concept
from vidann.concepts.trec import run_lines
from vidann.core.errors import InputError
from vidann.sources import Files, SourceOptions, SourceReport
from vidann.sources.concepts import read_concepts, read_judgements, read_reference_shots
from vidann.sources.trec import read_qrels, read_run

HEADER = "video;start;end;concept;judgement\n"


@pytest.fixture
def read(tmp_path):
    def read(reader, content, name="list.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        report = SourceReport()
        return reader(str(tmp_path / name), SourceOptions(), Files(), report), report.problems

    return read


def test_the_papers_concepts(read):
    concepts, problems = read(read_concepts, (Path(__file__).parents[2] / "examples/trecvid-2008.csv").read_bytes())
    assert (len(concepts), problems) == (20, [])
    assert Concept("Boat_Ship", "ship & (queen | freedom | royal)", "Autos&Vehicles", 100, 180) in concepts


def test_concepts_as_people_write_them(read):
    table = '\ufeffConcept;YouTube query;Category;Max. videos;Max length\r\nDog;dog;-;"1.000";3:00\r\nCat;cat\r\n'
    expected = [Concept("Dog", "dog", "", 1000, 180), Concept("Cat", "cat")]
    assert read(read_concepts, table) == (expected, [])
    lines = '{"name":"Dog","query":"dog","max_videos":1000,"max_seconds":180}\n{"name":"Cat","query":"cat"}\n'
    assert read(read_concepts, lines, "list.jsonl") == (expected, [])


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("Ship,ship & & toy,,", "Ship: at character 8"),
        ("DOG,puppy,,", "already defined"),
        ("Cat,,,", "query is empty"),
        ("Cat,#NAME?,,", "a spreadsheet"),
        ("Cat,cat,2.5,", "whole number"),
        ("Cat,cat,0,", "1 or more"),
        ("Cat,cat,,3", "cap that is not known"),
    ],
)
def test_a_bad_concept_costs_no_other(read, row, problem):
    concepts, (told,) = read(read_concepts, f"name,query,max_videos,max_minutes\nDog,dog,,\n{row}\nBus,bus,,\n")
    assert [concept.name for concept in concepts] == ["Dog", "Bus"]
    assert "list.csv, line 3: " in told
    assert problem in told


@pytest.mark.parametrize(
    ("time", "seconds"),
    [("83.5", 83.5), ("83,5", 83.5), ("1:23.5", 83.5), ("01:01:23,500", 3683.5), ("90:00", 5400), ("8 s", 8)],
)
def test_times(read, time, seconds):
    (judgement,), _ = read(read_judgements, f"{HEADER}a;0;{time};Dog;1\n")
    assert astuple(judgement)[1:] == ("a", 0, seconds, "Dog", 1)


@pytest.mark.parametrize("time", ["0", "-1", "nan", "1e99", "1:75", "1:75:00", "00:00:01:12", "1,250", "9" * 400])
def test_a_doubtful_time_is_reported(read, time):
    judgements, (told,) = read(read_judgements, f"{HEADER}a;0;{time};Dog;1\na;0;1;Dog;1\n")
    assert len(judgements) == 1
    assert "line 2: the end" in told


def test_a_file_shows_what_its_comma_means(read):
    judgements, (told,) = read(read_judgements, f"{HEADER}a;0,000;1,250;x;1\na;1,250;2,500;x;1\na;3;1.250;x;1\n")
    assert [judgement.end for judgement in judgements] == [1.25, 2.5]
    assert "Write 1250, or 1.2500" in told


@pytest.mark.parametrize("time", ["1,250.25", "1.250,25", "1\u202f250,25"])
def test_thousands_that_cannot_be_mistaken(read, time):
    assert read(read_judgements, f"{HEADER}a;0;{time};Dog;1E+00\n")[0][0].end == 1250.25


@pytest.mark.parametrize("reader", [read_concepts, read_judgements, read_reference_shots, read_qrels, read_run])
def test_an_empty_file_is_reported(read, reader):
    found, (told,) = read(reader, "\n")
    assert not found
    assert "list.csv: no " in told


def test_judgement_words(read):
    words = {"Shows": 1, "TRUE": 1, "2": 1, "1.0": 1, "N": 0, "not_relevant": 0, "0": 0, "-1": -1, "Skipped": -1}
    rows = "".join(f"a;0;1;Dog;{word}\n" for word in [*words, "", "perhaps"])
    judgements, (told,) = read(read_judgements, HEADER + rows)
    assert [judgement.relevance for judgement in judgements] == list(words.values())
    assert "'perhaps'" in told


def test_reference_shots_keep_their_numbers_past_a_bad_row(read):
    shots, problems = read(read_reference_shots, "video,start,end\na,0,1\na,1,x\nb,0,1\na,2,3\n")
    assert ([shot.shot for shot in shots], len(problems)) == (["a_1", "b_1", "a_3"], 1)
    shots, (told,) = read(read_reference_shots, "shot,video,start,end\ns1,a,0,1\ns1,b,0,1\n")
    assert [astuple(shot)[1:] for shot in shots] == [("s1", "a", 0, 1)]
    assert "already listed" in told


def test_a_run_is_read_back(read):
    text = "\r\n".join(run_lines("#1 dog", [("a b", 0.5), ("a%20b", 0.25)], "r"))
    assert read(read_run, text, "run") == ({"#1 dog": {"a b": 0.5, "a%20b": 0.25}}, [])


def test_bad_trec_lines_are_reported(read):
    qrels, problems = read(read_qrels, "# note\n1 0 a 1\n\n1\t0\tb\t-1\n1 0 a 0\n1 0 c\n1 0 d yes\n", "qrels")
    assert qrels == {"1": {"a": 1, "b": -1}}
    assert [told.split(", line ")[1][0] for told in problems] == ["5", "6", "7"]
    run, problems = read(read_run, "1 Q0 a 1 nan r\n1 Q0 b 2 0,5 r\n1 Q0 c 3 1e999 r\n", "run")
    assert (run, len(problems)) == ({}, 4)
    with pytest.raises(InputError, match="--encoding"):
        read(read_qrels, "1 0 a 1\n".encode("utf-16")[:-1], "qrels")
