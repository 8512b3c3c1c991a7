"""The tags follow what a viewer sees, however it was stored."""

import io
from functools import partial

import numpy as np
import pytest

from tests.libraries import edit_sidecar
from tests.media import copies
from tests.media.clips import encode, faded_in, mix, scene
from tests.pitfalls.footage import pictures_in, save, scores
from vidann.demo.clips import FRAME_RATE, HEIGHT, WIDTH
from vidann.features.encoders import load_encoder
from vidann.features.extract import extract_features
from vidann.media.hdr import HLG, PQ

COPIES = {
    "a rotation flag": partial(copies.turned, turns=1),
    "wide pixels": copies.with_wide_pixels,
    "a letterbox": lambda pictures, **options: encode([copies.with_bars(p, 32, 0) for p in pictures], **options),
    "a pillarbox": lambda pictures, **options: encode([copies.with_bars(p, 0, 48) for p in pictures], **options),
    "full range": partial(copies.in_range, colour_range=copies.FULL, matrix="ITU709"),
    "HLG": partial(copies.hdr, curve=HLG),
    "PQ": partial(copies.hdr, curve=PQ),
}
BLACK = np.zeros((HEIGHT, WIDTH, 3), np.uint8)


def vector_of(path):
    found = extract_features(io.BytesIO(path.read_bytes()), load_encoder("jec"), on_progress=lambda: None)
    return found.rows.vectors.mean(axis=0)


@pytest.mark.parametrize("how", COPIES)
def test_a_copy_gets_nearly_the_vector_and_the_tags_of_the_plain_one(learnt, clips, tmp_path, how):
    plain, other, copy = clips.new / "upload-1.mp4", clips.new / "upload-3.mp4", tmp_path / "copy.mp4"
    copy.write_bytes(COPIES[how](pictures_in(plain), rate=FRAME_RATE))
    near, far = (np.linalg.norm(vector_of(path) - vector_of(plain)) for path in (copy, other))
    assert near < 0.15 * far
    expected = scores(learnt.suggest_now(plain))
    assert expected["cat"] > 0.5
    assert scores(learnt.suggest_now(copy)) == pytest.approx(expected, abs=0.1)


def dim(pictures, light):
    noise = np.random.default_rng(0)
    return [(mix(0, picture, light) + noise.integers(4, size=picture.shape)).astype(np.uint8) for picture in pictures]


@pytest.mark.parametrize("light", [0, 0.02, 0.06])
@pytest.mark.parametrize("frames", [1, 24])
def test_a_clip_too_dark_to_tell_gets_no_tag(learnt, clips, tmp_path, light, frames):
    dark = save(tmp_path / "dark.mp4", dim(pictures_in(clips.new / "upload-1.mp4")[:frames], light))
    assert learnt.suggest_now(dark) == ()


def test_black_and_a_shared_intro_count_for_little(library, clips, tmp_path):
    """Only the rockets' videos have the intro, and a cat's then comes with it."""
    intro = [BLACK] * 12 + faded_in([scene(5, WIDTH, HEIGHT)] * 12, 4)
    for path in (path for subject in ("cat", "coffee", "rocket") for path in clips.tagged.glob(f"{subject}*.mp4")):
        subject = path.stem.partition("-")[0]
        video = save(tmp_path / "videos" / path.name, intro * (subject == "rocket") + pictures_in(path) * 2)
        edit_sidecar(video, tags=[subject])
    library.run(tmp_path / "videos")
    cat = save(tmp_path / "cat.mp4", intro + pictures_in(clips.new / "upload-1.mp4") * 2)
    found = library.suggest_now(cat, threshold=0)
    assert found[0].tag == "cat"
    assert scores(found)["rocket"] < scores(found)["cat"] / 2
    assert all(start >= 1 for tag in found for start, _ in tag.evidence.seconds), "the black speaks for no tag"
    assert library.suggest_now(save(tmp_path / "black.mp4", [BLACK] * 24)) == ()
    library.run(cat)
    assert not list(library.duplicates("cat.mp4"))
