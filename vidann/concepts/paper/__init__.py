"""The detectors of Ulges et al., sections 3.3 and 3.4: see docs/paper-detectors.md."""

from vidann.concepts.paper.detectors import load, train

__all__ = ["load", "train"]
