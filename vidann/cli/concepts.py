"""`vidann concepts`: detectors trained from the videos that a query matches."""

from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, TypeAlias

from typer import Argument, Context, Exit, Option, Typer

from vidann.cli.options import Global, Source, open_library, page_file
from vidann.cli.output import clock, complain, count, emit, say, table, write_lines, write_page
from vidann.cli.reports import tell_annotated, tell_reading
from vidann.concepts.runs import RUNS
from vidann.core.errors import UsageError

if TYPE_CHECKING:
    from vidann.pipeline.concepts.evaluating import Evaluated
    from vidann.pipeline.concepts.retraining import ConceptState

app = Typer(rich_markup_mode=None)

Definitions: TypeAlias = Annotated[
    str | None, Argument(metavar="FILE", help="Concepts, with name and query. [default: the library's]")
]
RunName: TypeAlias = Annotated[str | None, Option("--run", metavar="NAME", help=f"One of {', '.join(RUNS)}.")]
Shots: TypeAlias = Annotated[str | None, Option(metavar="FILE", help="A reference list to use, not vidann's shots.")]
Sheet: TypeAlias = Annotated[
    Path | None,
    Option(
        metavar="FILE", callback=page_file, help="Where the contact sheet goes, as HTML. [default: a temporary file]"
    ),
]
TABLE_SHOTS = 20


@app.callback(invoke_without_command=True)
def _concepts(context: Context, home: Global.home = None, json: Global.json = False) -> None:
    """Find the shots that show a concept. Its detector learns from the videos that a query matches."""
    context.default_map = {name: {"json": json} for name in ("list", "preview", "train", "rank", "evaluate", "score")}
    if not context.invoked_subcommand:
        list_concepts(json=json)


@app.command("list")
def list_concepts(home: Global.home = None, json: Global.json = False) -> None:
    """List the concepts, and what their detectors learnt from."""
    with open_library() as library:
        states = library.concepts().states()
    _list(states, json)
    if not states:
        say("There are no concepts. Try a query with `vidann concepts preview QUERY`.")


@app.command()
def preview(
    what: Annotated[str | None, Argument(metavar="QUERY | FILE", help="[default: the library's concepts]")] = None,
    category: Annotated[str, Option(metavar="NAME", help="With a query, take only this category.")] = "",
    sheet: Sheet = None,
    encoding: Source.encoding = "utf-8",
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """Show what a query matches, so that it can be refined."""
    from vidann.concepts.definitions import Concept

    is_file = what is None or what.lower().endswith((".csv", ".tsv", ".txt", ".json", ".jsonl", ".gz"))
    if category and is_file:
        raise UsageError("--category goes with a query. A file of concepts has a `category` column for it.")
    with open_library() as library:
        concepts = library.concepts(encoding=encoding)
        previews = concepts.preview(what if is_file else [Concept("query", what or "", category)])
        if json:
            for each in previews:
                emit(each)
        else:
            tags = (", ".join(f"{tag} ({number})" for tag, number in each.tags) for each in previews)
            rows = ((p.concept, p.videos, p.shots, p.left_out, own) for p, own in zip(previews, tags, strict=True))
            table(["concept", "videos", "shots", "left out", "their commonest tags"], rows)
        if waiting := previews[0].unextracted:
            say(f"This leaves out {count(waiting, 'video')} not yet extracted. Run `vidann extract`.")
        if sheet or (not json and any(each.videos for each in previews)):
            _write_sheet(concepts.preview_sheet(previews), sheet)
    raise Exit(0 if tell_reading(concepts.reading) else 1)


@app.command()
def train(
    file: Definitions = None,
    run: RunName = None,
    labels: Annotated[str | None, Option(metavar="FILE", help="Judged shots to learn from.")] = None,
    encoding: Source.encoding = "utf-8",
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """Store concepts, train their detectors, and store their hits. Every rebuild trains them again."""
    with open_library() as library:
        concepts = library.concepts(encoding=encoding)
        states = concepts.train(file, run=run, labels=labels)
        if any(not state.problem for state in states):
            tell_annotated(library.annotate(refresh=library.settings.refresh_budget))
    _list([state for state in states if json or not state.problem], json)
    ok = tell_reading(concepts.reading)
    for state in states:
        if state.problem:
            complain(f"{state.name} has no detector: {state.problem}")
        elif state.warning:
            complain(f"{state.name} {state.warning}")
    raise Exit(0 if ok and not any(state.problem or state.warning for state in states) else 1)


@app.command()
def rank(
    names: Annotated[list[str] | None, Argument(metavar="CONCEPT", help="[default: all]")] = None,
    top: Annotated[int | None, Option(metavar="N", help="[default: 20, or 2,000 with --trec]")] = None,
    trec: Annotated[bool, Option("--trec", help="Write a TREC run.")] = False,
    shots: Shots = None,
    unmatched: Annotated[bool, Option("--unmatched", help="Leave out the videos that the query matches.")] = False,
    sheet: Sheet = None,
    encoding: Source.encoding = "utf-8",
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """List the shots that best show each concept."""
    from vidann.concepts.trec import MAX_RUN_SHOTS, run_lines

    if trec and json:
        raise UsageError("Choose --trec or --json.")
    length = top if top is not None else MAX_RUN_SHOTS if trec else TABLE_SHOTS
    with open_library() as library:
        concepts = library.concepts(encoding=encoding)
        ranked = concepts.rank(*names or (), top=length, shots=shots, unmatched=unmatched)
        if trec:
            for state in concepts.states():
                own = ((shot.shot, shot.score) for shot in ranked if shot.concept == state.name)
                write_lines(run_lines(state.name, own, f"vidann-{state.run}"))
        elif json:
            for shot in ranked:
                emit(shot)
        else:
            rows = ((s.concept, s.id, clock(s.start), clock(s.end), f"{s.score:.2f}") for s in ranked)
            table(["concept", "video", "start", "end", "score"], rows)
        if sheet or not (json or trec):
            _write_sheet(concepts.ranking_sheet(ranked), sheet)
    raise Exit(0 if tell_reading(concepts.reading) else 1)


@app.command()
def evaluate(
    file: Definitions = None,
    run: RunName = None,
    judgements: Annotated[
        str | None, Option(metavar="FILE", help="Judged shots to test on. [default: cross-validate]")
    ] = None,
    shots: Shots = None,
    folds: Annotated[int, Option(min=2, metavar="N", help="Folds of the cross-validation.")] = 5,
    encoding: Source.encoding = "utf-8",
    home: Global.home = None,
    json: Global.json = False,
) -> None:
    """Measure detectors on videos that they did not learn from."""
    with open_library() as library:
        concepts = library.concepts(encoding=encoding)
        results = concepts.evaluate(file, run=run, judgements=judgements, shots=shots, folds=folds)
    if json:
        for result in results:
            emit(result)
    else:
        _tabulate(results)
    ok = tell_reading(concepts.reading)
    for result in results:
        if result.problem:
            complain(f"{result.concept} was not measured: {result.problem}")
    raise Exit(0 if ok and not any(result.problem for result in results) else 1)


@app.command()
def score(
    run: Annotated[str, Argument(metavar="RUN")],
    qrels: Annotated[str, Argument(metavar="QRELS")],
    level: Annotated[int, Option(min=1, metavar="N", help="The lowest grade that is relevant.")] = 1,
    encoding: Source.encoding = "utf-8",
    json: Global.json = False,
) -> None:
    """Give the AP and inferred AP of a TREC run, as trec_eval does. Needs no library."""
    from vidann.pipeline.concepts.scoring import score_run
    from vidann.sources import SourceOptions

    topics = score_run(run, qrels, level, SourceOptions(encoding=encoding))
    topics["all"] = fmean(each[0] for each in topics.values()), fmean(each[1] for each in topics.values())
    if json:
        for topic, (average, inferred) in topics.items():
            emit({"topic": topic, "average_precision": average, "inferred_average_precision": inferred})
    else:
        table(["topic", "AP", "inferred AP"], ((name, f"{a:.4f}", f"{b:.4f}") for name, (a, b) in topics.items()))


@app.command()
def remove(names: Annotated[list[str], Argument(metavar="CONCEPT")], home: Global.home = None) -> None:
    """Forget concepts, with their labels and hits."""
    with open_library() as library:
        unknown = library.concepts().remove(*names)
    for name in unknown:
        complain(f"No concept is called {name!r}. `vidann concepts list` shows those that there are.")
    say(f"Removed {count(len(names) - len(unknown), 'concept')}.")
    raise Exit(1 if unknown else 0)


def _list(states: "list[ConceptState]", json: bool) -> None:
    if json:
        for state in states:
            emit(state)
    elif states:
        rows = ((s.name, s.query, s.run, s.videos, s.shots, s.problem or s.warning or "") for s in states)
        table(["concept", "query", "run", "videos", "shots", ""], rows)


def _tabulate(results: "list[Evaluated]") -> None:
    figures = {
        (result.concept, result.run, f"{score.all.relevant:,} of {count(score.all.shots, result.unit)}"): (
            score.all.chance,
            score.all.average_precision,
            score.all.inferred_average_precision,
            score.repeated_share,
            score.fresh.average_precision,
            score.fresh.inferred_average_precision,
        )
        for result in results
        if (score := result.score)
    }
    if figures:
        columns = ([value for value in column if value is not None] for column in zip(*figures.values(), strict=True))
        means = [fmean(column) if column else None for column in columns]
        rows = [*figures.items(), (("mean", "", ""), means)]
        headers = ["concept", "run", "relevant", "chance", "AP", "inferred", "repeated", "AP, fresh", "inferred, fresh"]
        table(headers, ((*names, *("-" if v is None else f"{v:.3f}" for v in values)) for names, values in rows))
        say("`repeated` is the share of the test material with a near-duplicate in training. `fresh` leaves it out.")


def _write_sheet(page: str, path: Path | None) -> None:
    say(f"The contact sheet is {write_page(page, path).as_uri()}")
