"""Extract: decode the videos that lack features, and store what comes of each."""

import logging
from dataclasses import dataclass, field

from vidann.pipeline.dispatch import drain
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.services import Services
from vidann.storage import codebooks
from vidann.storage.encoders import encoders_in_use

log = logging.getLogger(__name__)


@dataclass
class Extracted:
    videos: int = 0
    set_aside: list[str] = field(default_factory=list)
    """Each file that cannot be decoded, with the reason."""
    postponed: list[str] = field(default_factory=list)
    """Each file that could not be read this time, with the reason. The next run tries it again."""
    warnings: list[str] = field(default_factory=list)
    """Each file of which only a part could be used."""
    keyframes: int = 0
    """How many videos got their keyframes."""

    def add(self, other: "Extracted") -> "Extracted":
        self.videos += other.videos
        self.keyframes += other.keyframes
        self.set_aside += other.set_aside
        self.postponed += other.postponed
        self.warnings += other.warnings
        return self


def extract(services: Services, *, vectors: bool = True, keyframes: bool = True) -> Extracted:
    """Keyframes are extracted only while detectors use them."""
    if vectors:
        settle_encoder(services)
    with services.catalog.read() as db:
        steps = (encoders_in_use(db) if vectors else []) + (codebooks.in_use(db) if keyframes else [])
    what, live_task = ("Extracting", "extract_live") if vectors else ("Extracting keyframes", None)
    total = Extracted()
    if not steps:
        return total
    for result in drain(services, what, "extract", steps, live_task=live_task, vectors=vectors, keyframes=keyframes):
        for kind, label in (("set_aside", "Set aside"), ("postponed", "Postponed"), ("warnings", "Used in part")):
            for message in result[kind]:
                log.warning("%s: %s", label, message)
        total.add(Extracted(**{name: result[name] for name in vars(total)}))
    return total
