"""What `vidann run` says as it goes."""

from vidann.cli.output import say
from vidann.cli.reports import list_suggestions, tell_annotated, tell_extracted, tell_ingested
from vidann.library import Library
from vidann.library.steps import Run, Watcher
from vidann.pipeline.extract.step import Extracted
from vidann.pipeline.ingest.report import Ingested
from vidann.pipeline.rebuild.step import Rebuilt

TABLE_ROWS = 100
QUICK_COPIES = 500
"""So many videos are compared in seconds, and need no word to the user."""


class Narrator(Watcher):
    def __init__(self, library: Library, json: bool) -> None:
        self.ok = True
        """Whether every input has succeeded."""
        self._library, self._json = library, json

    def ingested(self, ingested: Ingested) -> None:
        self.ok &= tell_ingested(ingested, dry_run=False, json=False)

    def extracted(self, extracted: Extracted) -> None:
        self.ok &= tell_extracted(extracted)

    def rebuilt(self, rebuilt: Rebuilt) -> None:
        say(rebuilt.message)

    def annotated(self, run: Run) -> None:
        if run.annotated is not None:
            tell_annotated(run.annotated)
        if self._json or run.annotated is not None:
            usable = (video for video in self._library.results(run.ingested) if video.state != "failed")
            list_suggestions(usable, self._json, TABLE_ROWS)

    def finding_copies(self, run: Run) -> None:
        if failed := self._library.status().failed:
            say(f"Set aside in all: {failed:,}. `vidann status` lists them with the reasons.")
        if len(run.ingested.keys) > QUICK_COPIES:
            say("The suggestions are stored. Now looking for copies. After Ctrl-C, `vidann duplicates` goes on.")
