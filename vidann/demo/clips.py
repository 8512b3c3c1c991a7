"""The demo's synthetic clips: seeded pans, zooms and cuts over the photographs in `photos/`."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]

WIDTH, HEIGHT = 256, 192
FRAME_RATE = 12
SHOT_FRAMES = 24
# The share of a photograph's width that a frame shows: enough to recognise the subject, with room to pan.
CLOSEST, WIDEST = 0.6, 0.9
SEED = 2010

# A title and tags for each clip of each photograph. They are model-labelled, and as uneven as uploaders' are.
TAGGED = {
    "cat": (
        ("Chelsea wants her dinner", "cat, pets, tabby, cute"),
        ("Those green eyes", "Cat, animals, pets, whiskers"),
        ("My tabby cat, up close", "cat, tabby, animals"),
        ("Staring contest", "cat, Pets, cute, tabby, funny"),
    ),
    "coffee": (
        ("A perfect espresso", "coffee, espresso, café, barista"),
        ("First cup of the day", "Coffee, morning, espresso, cup"),
        ("Coffee break downtown", "coffee, café, cup"),
        ("Look at that crema", "coffee, Espresso, cup, café, drinks"),
    ),
    "rocket": (
        ("Falcon 9 on the pad", "rocket, launch pad, Falcon 9, space"),
        ("Waiting for lift-off", "Rocket, launch-pad, space, countdown"),
        ("Dusk at Cape Canaveral", "rocket, falcon 9, launch pad"),
        ("A rocket ready to go", "rocket, space, Falcon 9, Florida, countdown"),
    ),
    "galaxies": (
        ("The Hubble deep field", "galaxies, astronomy, Hubble, space"),
        ("Thousands of galaxies", "galaxies, space, universe, Astronomy"),
        ("Looking back in time", "Galaxies, hubble, astronomy"),
        ("How big is the universe?", "galaxies, universe, Hubble, space, science"),
    ),
    "retina": (
        ("Inside a healthy eye", "retina, eye, ophthalmology, medicine"),
        ("What the optician sees", "retina, Eye, eye exam, medicine"),
        ("Blood vessels of the retina", "Retina, ophthalmology, anatomy"),
        ("Reading a fundus photograph", "retina, eye, ophthalmology, medicine, science"),
    ),
    "bricks": (
        ("An old brick wall", "bricks, wall, masonry, black and white"),
        ("Pointing finished at last", "bricks, masonry, DIY"),
        ("Patterns in the city", "Bricks, wall, architecture, texture"),
        ("Row upon row", "bricks, Wall, masonry, architecture, black-and-white"),
    ),
    "grass": (
        ("The lawn after a dry summer", "grass, lawn, garden"),
        ("Time to mow", "grass, Lawn, garden, DIY"),
        ("Grass from above", "Grass, nature, texture, black and white"),
        ("Down in the meadow", "grass, nature, lawn, Garden, outdoors"),
    ),
    "cell": (
        ("One cell in saline", "cell, microscope, biology, science"),
        ("Under the microscope", "Cell, microscope, lab"),
        ("Phase imaging explained", "cell, biology, Microscope, lab, optics"),
        ("Life, very small", "cell, Biology, science, lab"),
    ),
}

# What each untagged clip shows, in order. Its name and its lack of a title leave only the pictures to go by.
NEW = (("cat",), ("rocket",), ("coffee",), ("retina",), ("galaxies", "rocket"), ("bricks", "cat"))


@dataclass(frozen=True, slots=True)
class DemoClips:
    tagged: Path
    """A folder of clips, each with a sidecar that holds its title and tags."""
    new: Path
    """A folder of clips with no metadata."""
    subjects: dict[str, tuple[str, ...]]
    """What each new clip shows, by its file name. A subject is also a tag of every tagged clip of it."""


def make_clips(folder: Path) -> DemoClips:
    """Write the clips into `folder`. They are the same on every run."""
    random = np.random.default_rng(SEED)
    clips = DemoClips(folder / "tagged", folder / "new", {f"upload-{n}.mp4": shown for n, shown in enumerate(NEW, 1)})
    clips.tagged.mkdir(parents=True, exist_ok=True)
    clips.new.mkdir(exist_ok=True)
    for subject, uploads in TAGGED.items():
        for number, (title, tags) in enumerate(uploads, 1):
            path = clips.tagged / f"{subject}-{number}.mp4"
            write_clip(path, [subject], random)
            sidecar = json.dumps({"title": title, "tags": tags.split(", ")}, ensure_ascii=False)
            path.with_suffix(".json").write_text(f"{sidecar}\n", encoding="utf-8")
    for name, subjects in clips.subjects.items():
        write_clip(clips.new / name, subjects, random)
    return clips


def write_clip(path: Path, subjects: Iterable[str], random: np.random.Generator) -> None:
    """A shot of each subject, in order."""
    _write(path, chain.from_iterable(_shot(_photo(subject), random) for subject in subjects))


def _photo(subject: str) -> Picture:
    data = (files("vidann.demo") / "photos" / f"{subject}.jpg").read_bytes()
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR), np.uint8)


def _shot(photo: Picture, random: np.random.Generator) -> Iterator[Picture]:
    """A steady move from one random view of the photograph to another."""
    for scale, left, top in np.linspace(_view(photo, random), _view(photo, random), SHOT_FRAMES):
        to_photo = np.array([[scale, 0, left], [0, scale, top]])
        frame = cv2.warpAffine(photo, to_photo, (WIDTH, HEIGHT), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        yield np.asarray(frame, np.uint8)


def _view(photo: Picture, random: np.random.Generator) -> tuple[float, float, float]:
    """Pixels of the photograph to one of the frame, and the left and top of a view that lies inside it."""
    height, width = photo.shape[:2]
    scale = random.uniform(CLOSEST, WIDEST) * min(width / WIDTH, height / HEIGHT)
    return scale, random.uniform(0, width - scale * WIDTH), random.uniform(0, height - scale * HEIGHT)


def _write(path: Path, frames: Iterable[Picture]) -> None:
    with av.open(path, "w") as container:
        # One thread, so that the bytes do not depend on the machine's cores.
        stream = container.add_stream("libx264", FRAME_RATE, {"preset": "superfast", "crf": "26", "threads": "1"})
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for frame in frames:
            planes = np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode())
