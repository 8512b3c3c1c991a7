"""Learn from the tagged demo clips, then suggest tags for the others."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from vidann.demo.clips import make_clips
from vidann.library import Library
from vidann.pipeline.services import Progress
from vidann.settings import EMBEDDED
from vidann.storage.suggestions import Suggestions


def run_demo(say: Callable[[str], None], progress: Progress) -> list[tuple[Suggestions, tuple[str, ...]]]:
    """Each new clip's suggestions, and what it really shows."""
    with TemporaryDirectory(prefix="vidann-demo-", ignore_cleanup_errors=True) as folder:
        say("Making synthetic clips: pans, zooms and cuts over openly licensed photographs, with model-labelled tags.")
        clips = make_clips(Path(folder))
        with Library(Path(folder, "library"), progress=progress, min_count=2, **EMBEDDED) as library:
            say("Learning from the tagged ones, in a throw-away library.")
            run = library.run(clips.tagged)
            for problem in (*run.extracted.set_aside, *run.extracted.postponed):
                say(problem)
            say(run.rebuilt.message)
            say(f"Tagging {len(clips.subjects)} clips that it has not learnt from, by their pictures alone.\n")
            return [(found, clips.subjects[found.id]) for found in library.suggest(clips.new, top=5)]
