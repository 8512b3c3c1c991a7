"""Runs converted models on ONNX Runtime, and keeps them in a cache that several processes may share."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats
from vidann.core.errors import Unavailable
from vidann.features.weights import sha256

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "DmlExecutionProvider")
_CPU_PROVIDER = "CPUExecutionProvider"
_ERRORS_ONLY = 3

Session: TypeAlias = onnxruntime.InferenceSession
Convert = Callable[[bool], bytes]
"""Makes a model, in int8 or else in float32."""


class FrameEncoder:
    """One frame a row."""

    frames_per_row = 1

    def __init__(self, session: Session) -> None:
        self._session = session
        self.frame_size: int = session.get_inputs()[0].shape[1]
        self.width: int = session.get_outputs()[0].shape[1]

    def encode(self, frames: NDArray[np.uint8]) -> Floats:
        return np.asarray(self._session.run(None, {"frames": frames})[0][0], np.float32)


def open_model(stem: Path, convert: Convert, threads: int) -> Session:
    """On a GPU in float32, as GPU providers lack the int8 operators; else on the processor in int8."""
    onnxruntime.disable_telemetry_events()
    if gpus := [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]:
        session = _session(_cached(stem, convert, int8=False), [*gpus, _CPU_PROVIDER], threads)
        if session.get_providers() != [_CPU_PROVIDER]:  # a GPU build also installs where there is no GPU
            return session
    return _session(_cached(stem, convert, int8=True), [_CPU_PROVIDER], threads)


def _session(path: Path, providers: list[str], threads: int) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _ERRORS_ONLY
    # Spinning threads would take the cores from the decoder between frames.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return Session(path, options, providers=providers)


def _cached(stem: Path, convert: Convert, int8: bool) -> Path:
    path = stem.with_name(f"{stem.name}-{'int8' if int8 else 'float32'}.onnx")
    try:
        if not _is_whole(path):
            _make(path, lambda: convert(int8))
    except OSError as error:
        raise Unavailable(
            f"The model cannot be prepared in {path.parent} ({error}). Check the permissions and the free disk space."
        ) from error
    return path


def _make(path: Path, convert: Callable[[], bytes]) -> None:
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if _is_whole(path):  # another process made it meanwhile
            return
        model = convert()
        partial = path.with_suffix(".partial")
        partial.write_bytes(model)
        partial.replace(path)
        path.with_suffix(".sha256").write_text(hashlib.sha256(model).hexdigest(), "ascii")


def _is_whole(path: Path) -> bool:
    """Damaged weights would load, and give wrong vectors."""
    try:
        return path.with_suffix(".sha256").read_bytes() == sha256(path).encode()
    except FileNotFoundError:
        return False
