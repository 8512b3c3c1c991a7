"""Runs converted models on ONNX Runtime."""

import os
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Floats
from vidann.features.converted import Convert, ModelFile

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_CUDA = "CUDAExecutionProvider"
_GPU_PROVIDERS = (_CUDA, "MIGraphXExecutionProvider", "DmlExecutionProvider")
_CPU_PROVIDER = "CPUExecutionProvider"
_ERRORS_ONLY = 3

Session: TypeAlias = onnxruntime.InferenceSession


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
    if gpus := _gpus():
        if _CUDA in gpus:
            onnxruntime.preload_dlls()  # CUDA's libraries from PyPI are not on the system's search path
        session = _session(ModelFile(stem, convert, int8=False).ready(), [*gpus, _CPU_PROVIDER], threads)
        if session.get_providers() != [_CPU_PROVIDER]:  # a GPU build also installs where there is no GPU
            return session
    return _session(ModelFile(stem, convert, int8=True).ready(), [_CPU_PROVIDER], threads)


def open_graph(model: bytes) -> Session:
    """On one thread of the processor."""
    onnxruntime.disable_telemetry_events()
    return _session(model, [_CPU_PROVIDER], 1)


def precisions() -> tuple[bool, ...]:
    """Each value of `int8` that `open_model` may ask for in this installation."""
    return (True, False) if _gpus() else (True,)


def _gpus() -> list[str]:
    return [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]


def _session(model: Path | bytes, providers: list[str], threads: int) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _ERRORS_ONLY
    # Spinning threads would take the cores from the decoder between frames.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return Session(model, options, providers=providers)
