"""The part of the Python API for reviewers: decisions, the vocabulary and concepts."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from vidann.core.errors import InputError
from vidann.library.base import Base, Source
from vidann.pipeline.review import rules
from vidann.pipeline.review.decisions import Reviewed, review
from vidann.sources import SourceOptions, SourceReport, lists
from vidann.sources.lists import ListedDecision
from vidann.sources.values import clean, quoted
from vidann.storage.decisions import Verdict

if TYPE_CHECKING:
    from vidann.library.browsing import Browsing
    from vidann.library.concepts import Concepts
    from vidann.pipeline.review.vocabulary import Tag


class Reviewing(Base):
    def decide(self, decisions: Iterable[tuple[str, str, Verdict]]) -> Reviewed:
        """Each is a video's id, a tag and a verdict. Those that cannot be stored raise, once the rest have been."""
        listed = [ListedDecision(quoted(tag), video_id, clean(tag), verdict) for video_id, tag, verdict in decisions]
        reviewed = review(self._existing(), listed, SourceReport())
        if problems := reviewed.reading.problems:
            raise InputError("\n".join(problems + ["The other decisions were stored."] * (len(problems) < len(listed))))
        return reviewed

    def accept(self, video_id: str, *tags: str) -> Reviewed:
        return self.decide((video_id, tag, "accept") for tag in tags)

    def reject(self, video_id: str, *tags: str) -> Reviewed:
        """These tags are never suggested for the video again."""
        return self.decide((video_id, tag, "reject") for tag in tags)

    def undo(self, video_id: str, *tags: str) -> Reviewed:
        return self.decide((video_id, tag, "undo") for tag in tags)

    def import_decisions(self, file: Source, *, encoding: str = "utf-8") -> Reviewed:
        """Rows that cannot be used are listed in the result's `reading`, and the rest are stored."""
        services, report = self._existing(), SourceReport()
        listed = lists.read_decisions(os.fspath(file), SourceOptions(encoding=encoding), services.files, report)
        return review(services, listed, report)

    def tags(self) -> "list[Tag]":
        """The vocabulary, commonest first."""
        from vidann.pipeline.review.vocabulary import list_tags

        return list_tags(self._existing())

    def add_tags(self, *tags: str, file: Source | None = None, encoding: str = "utf-8") -> int:
        """Let tags be suggested although no video has them. `file` has one a line. Returns how many were given."""
        listed = (
            lists.read_words(os.fspath(file), SourceOptions(encoding=encoding), self.services.files) if file else []
        )
        rules.add_tags(self.services.catalog, [*tags, *listed])
        return len(tags) + len(listed)

    def block_tags(self, *tags: str, blocked: bool = True) -> list[str]:
        """Returns the tags for which this was a change."""
        return rules.block_tags(self.services.catalog, tags, blocked)

    def merge_tags(self, *tags: str, into: str) -> None:
        rules.merge_tags(self.services.catalog, tags, into)

    def reset_tags(self, *tags: str) -> list[str]:
        """Forget that these tags were added, blocked or merged. Returns those that were."""
        return rules.reset_tags(self._existing().catalog, tags)

    def import_vocabulary(
        self, file: Source, *, closed: bool = True, encoding: str = "utf-8", separator: str | None = None
    ) -> tuple[int, SourceReport]:
        """Replace any controlled vocabulary by this one. Returns the number of terms, and the rows that failed."""
        options, report = SourceOptions(encoding=encoding, tag_separator=separator), SourceReport()
        terms = lists.read_terms(os.fspath(file), options, self.services.files, report)
        return rules.import_terms(self.services.catalog, terms, report, closed=closed), report

    def open_vocabulary(self) -> None:
        rules.open_vocabulary(self._existing().catalog)

    def concepts(self, *, encoding: str = "utf-8") -> "Concepts":
        """Concept detectors. `encoding` is that of the files given to them."""
        from vidann.library.concepts import Concepts

        return Concepts(self._existing(), SourceOptions(encoding=encoding), SourceReport())

    @property
    def browse(self) -> "Browsing":
        """The review queue, and the other lists that reviewers page through."""
        from vidann.library.browsing import Browsing

        return Browsing(self._existing())
