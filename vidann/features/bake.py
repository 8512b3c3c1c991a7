"""Converts models while an image is built: `python -m vidann.features.bake FOLDER [ENCODER ...]`."""

import sys
from pathlib import Path

from vidann.core.errors import VidannError
from vidann.features.encoders import ModelPlaces, model_files
from vidann.features.runtime import precisions


def bake(folder: Path, names: list[str]) -> None:
    for name in names:
        for int8 in precisions():
            for file in model_files(name, ModelPlaces(folder), int8):
                file.ready()


if __name__ == "__main__":
    try:
        bake(Path(sys.argv[1]), sys.argv[2:])
    except VidannError as error:
        sys.exit(str(error))
