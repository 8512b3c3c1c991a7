"""An evaluation as one HTML page that needs no other file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from vidann.evaluation.plots import COMPARED, precision_by_position, reliability, tags_hidden_bars
from vidann.evaluation.results import TAGS_HIDDEN, WORD_HELD_OUT, Evaluation, TagsHidden, WordHeldOut

_HELD_OUT_MEASURES = {
    "word_precision_at_1": "Precision at 1, by word",
    "word_top_20": "In the top 20, by word",
    "first": "First",
    "top_20": "In the top 20",
}
_HIDDEN_MEASURES = {"p_at_1": "P@1", "p_at_5": "P@5", "map": "mAP", "gap": "GAP", "tag_f1_at_5": "F1 at 5, by tag"}
# As many as the paper's table 1 has.
_TABLE_WORDS = 100


def render_report(evaluation: Evaluation) -> str:
    pages = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    figures = {label: evaluation.one_hidden[WORD_HELD_OUT][name].figures() for label, name in COMPARED.items()}
    return pages.get_template("report.html").render(
        evaluation=evaluation,
        compared=COMPARED,
        figures=figures,
        tables={
            name: _table(own, _HIDDEN_MEASURES | {"ece": "ECE"}) for name, own in evaluation.all_hidden.items() if own
        }
        | {name: _table(own, _HELD_OUT_MEASURES) for name, own in evaluation.one_hidden.items() if own},
        hidden_plot=tags_hidden_bars(evaluation, _HIDDEN_MEASURES) if evaluation.all_hidden[TAGS_HIDDEN] else "",
        reliability_plot=reliability(evaluation) if evaluation.all_hidden[TAGS_HIDDEN] else "",
        held_out_plot=precision_by_position(evaluation),
        words=_commonest_words(evaluation),
    )


def _table(results: Mapping[str, TagsHidden | WordHeldOut], measures: dict[str, str]) -> dict[str, Any]:
    rows = {name: [round(result.figures()[measure], 3) for measure in measures] for name, result in results.items()}
    columns = zip(measures, zip(*rows.values(), strict=True), strict=True)
    # A model that says nothing is perfectly calibrated, so the least error is no best.
    best = [None if measure == "ece" else max(column) for measure, column in columns]
    return {"titles": list(measures.values()), "rows": rows, "best": best}


def _commonest_words(evaluation: Evaluation) -> list[tuple[str, int, list[float]]]:
    """The words held out most often, by how well pictures and text together recover them.

    The paper lists its best words instead, which in a small library would be those that were lucky twice.
    """
    rates = {label: evaluation.one_hidden[WORD_HELD_OUT][name].recoveries for label, name in COMPARED.items()}
    words = np.argsort(-evaluation.held_out_counts, kind="stable")[:_TABLE_WORDS]
    return [
        (evaluation.held_out_words[word], int(evaluation.held_out_counts[word]), [own[word] for own in rates.values()])
        for word in sorted(words, key=lambda word: -rates["both"][word])
    ]
