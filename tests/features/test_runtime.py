import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from onnx import parser

from vidann.core.errors import Unavailable
from vidann.features import runtime
from vidann.features.runtime import open_model

MODEL = parser.parse_model(
    '<ir_version: 8, opset_import: ["": 17]> triple (float[1] x) => (float[1] y) <float[1] k = {3}> { y = Mul(x, k) }'
).SerializeToString()
CONVERTING = """
import sys
from pathlib import Path
from vidann.features.runtime import open_model
open_model(Path(sys.argv[1]), lambda int8: print("converting", flush=True) or sys.stdin.read(), 1)
"""


@pytest.fixture
def conversions():
    return []


@pytest.fixture
def triple(tmp_path, conversions):
    def run():
        session = open_model(tmp_path / "cache" / "model", lambda int8: conversions.append(int8) or MODEL, 1)
        return session.run(None, {"x": np.ones(1, np.float32)})[0].item()

    return run


def test_many_at_once_convert_once(triple, conversions):
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: triple(), range(12))) == [3] * 12
    assert conversions == [True]


def test_a_killed_conversion_holds_up_nobody(triple, tmp_path):
    command = [sys.executable, "-c", CONVERTING, tmp_path / "cache" / "model"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as other:
        assert other.stdout.readline() == "converting\n"
        other.kill()
    assert triple() == 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(MODEL.replace(np.float32(3).tobytes(), np.float32(4).tobytes())),
        lambda path: path.write_bytes(MODEL[:20]),
        lambda path: path.with_suffix(".sha256").write_bytes(b"\xff"),
        Path.unlink,
    ],
    ids=["a changed weight", "cut off", "a bad checksum", "gone"],
)
def test_a_damaged_cache_is_rebuilt(triple, conversions, tmp_path, damage):
    triple()
    damage(tmp_path / "cache" / "model-int8.onnx")
    assert (triple(), triple(), len(conversions)) == (3, 3, 2)


def test_a_cache_that_cannot_be_written_is_named(triple, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(Unavailable, match=r"cache.*permissions"):
        triple()


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_provider_that_does_not_start_leaves_int8_on_the_processor(triple, conversions, monkeypatch):
    monkeypatch.setattr(runtime, "_GPU_PROVIDERS", ("AbsentExecutionProvider",))
    monkeypatch.setattr(runtime.onnxruntime, "get_available_providers", lambda: ["AbsentExecutionProvider"])
    assert (triple(), conversions) == (3, [False, True])
