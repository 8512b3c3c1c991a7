from urllib.parse import unquote

from hypothesis import given
from hypothesis import strategies as st

from vidann.concepts.trec import MAX_RUN_SHOTS, run_lines
from vidann.metrics.inferred import trec_order


def test_the_format_and_its_limit():
    lines = list(run_lines("Two people", ((f"a b_{number}", 0.5) for number in range(3000)), "my run"))
    assert lines[0] == "Two%20people Q0 a%20b_0 1 0.5 my%20run"
    assert len(lines) == MAX_RUN_SHOTS


@given(st.dictionaries(st.text(min_size=1), st.sampled_from([0, 1e-50, 0.5, 0.5 + 1e-9, 1]) | st.floats(-9, 9)))
def test_sorting_as_trec_eval_does_gives_our_order(scores):
    ranked = sorted(scores.items(), key=lambda entry: -entry[1])
    rows = [line.split() for line in run_lines("topic", ranked, "run")]
    order = trec_order([row[2] for row in rows], [float(row[4]) for row in rows])
    assert [unquote(rows[place][2]) for place in order] == [shot for shot, _ in ranked]
    assert all(abs(float(row[4]) - score) < 1e-4 for row, (_, score) in zip(rows, ranked, strict=True))
