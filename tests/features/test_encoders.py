import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.media.clips import scene
from vidann.core.errors import UsageError
from vidann.features import encoders
from vidann.features.encoders import ENCODER_NAMES, encoder_identity, load_encoder


@pytest.mark.parametrize("name", ENCODER_NAMES)
def test_every_encoder_keeps_the_contract(name):
    encoder = load_encoder(name)
    size = encoder.frame_size
    one, other = (np.stack([scene(seed, size, size)] * encoder.frames_per_row) for seed in (1, 2))
    vector = encoder.encode(one)
    assert (vector.shape, vector.dtype) == ((encoder.width,), np.float32)
    assert np.isfinite(encoder.encode(np.zeros_like(one))).all()
    assert not np.allclose(encoder.encode(other), vector)
    assert np.array_equal(load_encoder(name).encode(one), vector)
    assert re.fullmatch(f"{name}-[0-9a-f]{{8}}", encoder_identity(name))


@pytest.mark.parametrize("change", [{"revision": "another"}, {"parameters": {"seed": 1}}])
def test_the_identity_follows_the_revision_and_the_parameters(change, monkeypatch):
    before = encoder_identity("jec")
    monkeypatch.setitem(encoders._ENCODERS, "jec", replace(encoders._ENCODERS["jec"], **change))
    assert encoder_identity("jec") != before


def test_an_unknown_name_gets_the_list():
    with pytest.raises(UsageError, match=r"'gec'.*jec"):
        load_encoder("gec")


def test_an_identity_needs_no_numeric_library():
    code = "import sys, vidann.features.encoders as e; e.encoder_identity('jec'); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
