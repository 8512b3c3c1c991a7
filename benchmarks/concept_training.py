"""Twenty concepts' training, by the default run and by the paper's: python -m benchmarks.concept_training DATA

Both start from a library of DATA/kinetics whose vectors are stored, and end with a published snapshot.
"""

import argparse
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from vidann import Library
from vidann.concepts.definitions import Concept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--home", type=Path, help="A library to keep the vectors in. It must have no keyframes.")
    arguments = parser.parse_args()
    manifest = arguments.data / "kinetics" / "manifest.jsonl"
    actions = sorted({json.loads(line)["tags"][0] for line in manifest.read_text().splitlines()})
    concepts = [Concept(action, f'"{action}"') for action in actions]
    with TemporaryDirectory() as scratch:
        with Library(arguments.home or scratch) as library:
            library.run(manifest)
        for label, run in [("default", "learned"), ("paper", "youtube-s"), ("paper, keyframes stored", "youtube-s")]:
            started = time.perf_counter()
            with Library(arguments.home or scratch) as library:
                assert not any(state.problem for state in library.concepts().train(concepts, run=run))
            print(f"{label:24} {time.perf_counter() - started:6.1f} s")


if __name__ == "__main__":
    main()
