"""Scores a TREC run against TREC judgements."""

from vidann.core.errors import InputError
from vidann.metrics.inferred import topic_precisions
from vidann.sources import Files, SourceOptions, SourceReport
from vidann.sources.trec import read_qrels, read_run


def score_run(run: str, qrels: str, level: int, options: SourceOptions) -> dict[str, tuple[float, float]]:
    """AP and inferred AP of each topic that both files have. A bad line refuses it all, since it would move them."""
    report = SourceReport()
    ranked, judged = read_run(run, options, Files(), report), read_qrels(qrels, options, Files(), report)
    if report.problems:
        raise InputError("\n".join(report.problems))
    if not ranked.keys() & judged.keys():
        raise InputError(f"{run} and {qrels} have no topic in common. Give each concept its topic's name.")
    return {topic: topic_precisions(ranked[topic], judged[topic], level) for topic in sorted(ranked.keys() & judged)}
