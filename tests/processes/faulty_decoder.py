"""The real decoder's process, with the faults that no small file is known to cause, chosen by the file's name."""

import ctypes
import faulthandler
import os
import signal
import time
from pathlib import Path

from vidann.processes import decoding


def shots(stream, threads):
    fault = Path(stream.name).stem
    if fault == "crash":
        faulthandler.disable()
        ctypes.string_at(0)
    if fault == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "stalled-disk":
        decoding._WatchedFile(os.fdopen(os.pipe()[0], "rb")).read(1)
    ballast = b"x" * (600 << 20) if fault == "swell" else b""
    while fault == "hang" or ballast:
        time.sleep(1)
    return decoding.shots(stream, threads)


def main():
    decoding._READERS["shots"] = shots
    decoding.main()
