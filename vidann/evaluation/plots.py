"""The report's plots, as SVG. They hold no text of the user's, so they need no font but matplotlib's own."""

from io import StringIO

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from vidann.evaluation.baselines import CHANCE, MOST_FREQUENT
from vidann.evaluation.results import POSITIONS, TAGS_HIDDEN, WORD_HELD_OUT, Evaluation
from vidann.metrics.calibration import BINS
from vidann.models.names import FUSED, PAPER_COMPARISON

# From Okabe and Ito's palette, which readers with any colour vision can tell apart.
_BLUE, _ORANGE, _GREEN, _GREY = "#0072b2", "#e69f00", "#009e73", "#8a929c"
_CURVES = {"both": _BLUE, "text": _ORANGE, "pictures": _GREEN, CHANCE: _GREY}
# The hit rate of fewer suggestions than this is noise.
_MIN_BIN = 10
COMPARED = {**PAPER_COMPARISON, CHANCE: CHANCE}
"""The model behind each curve of the paper's figure 8 and each column of its table 1."""


def precision_by_position(evaluation: Evaluation) -> str:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    axes = _plain(figure.add_subplot())
    for label, colour in _CURVES.items():
        curve = evaluation.one_hidden[WORD_HELD_OUT][COMPARED[label]].precisions
        axes.plot(np.arange(1, len(curve) + 1), curve, color=colour, label=label, marker="o", markevery=[0], ms=4)
    axes.set(xscale="log", xlabel="position in the list", ylabel="precision, averaged over words", ylim=(0, None))
    axes.set_xticks([1, 2, 5, 10, 20, 50, 100, POSITIONS])
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.grid(axis="y", color="#e6e9ed")
    axes.legend(frameon=False)
    return _svg(figure, "positions")


def tags_hidden_bars(evaluation: Evaluation, measures: dict[str, str]) -> str:
    """A panel for each of the measures, which are given with their titles."""
    names = list(evaluation.all_hidden[TAGS_HIDDEN])
    colours = [_GREY if name in (MOST_FREQUENT, CHANCE) else _BLUE for name in names]
    figure = Figure(figsize=(9, 0.6 + 0.27 * len(names)), layout="constrained")
    for axes, (measure, title) in zip(figure.subplots(1, len(measures), sharey=True), measures.items(), strict=True):
        values = [result.figures()[measure] for result in evaluation.all_hidden[TAGS_HIDDEN].values()]
        _plain(axes).barh(names, values, color=colours, height=0.65)
        axes.set(title=title, xlim=(0, max(*values, 0.01) * 1.05), ylim=(len(names) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=3)
        axes.tick_params(axis="y", length=0)
    return _svg(figure, "bars")


def reliability(evaluation: Evaluation) -> str:
    """How often the fusion's suggestions were right, by their score, and how many had each score."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    rates, counts = map(_plain, figure.subplots(1, 2))
    rates.plot([0, 1], [0, 1], color=_GREY, linestyle="--", linewidth=1)
    for (protocol, results), colour in zip(evaluation.all_hidden.items(), (_BLUE, _GREEN, _ORANGE), strict=False):
        if results:
            bins = results[FUSED].reliability
            shown = bins.counts >= _MIN_BIN
            points = (own[shown] / bins.counts[shown] for own in (bins.scores, bins.hits))
            rates.plot(*points, color=colour, marker="o", ms=4)
            counts.stairs(bins.counts, np.linspace(0, 1, BINS + 1), color=colour, label=protocol, linewidth=1.5)
    rates.set(xlabel="mean score", ylabel="share that was right", xlim=(0, 1), ylim=(0, 1.02))
    counts.set(xlabel="score", ylabel="suggestions", xlim=(0, 1))
    counts.legend(frameon=False)
    return _svg(figure, "reliability")


def _plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(_GREY)
    return axes


def _svg(figure: Figure, name: str) -> str:
    text = StringIO()
    # The salt keeps ids the same from run to run, and different between the plots of one page.
    with rc_context({"svg.hashsalt": name}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]
