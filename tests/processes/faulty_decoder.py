"""The real decoder's process, with the faults that no small file is known to cause, chosen by the file's name."""

import ctypes
import errno
import faulthandler
import io
import os
import signal
import time
from pathlib import Path

import av

from vidann.processes import decoding
from vidann.sources.files import LocalFiles


class Share(io.FileIO):
    """Never answers the call that the file's name gives, as in `dead-seek.mp4`, or takes its time over each read."""

    def __init__(self, location):
        self._fault = Path(location).stem
        super().__init__(location)  # A FIFO, which the real `open` refuses, hangs here.

    def read(self, size):
        self._ask("read")
        if self._fault == "slow":
            time.sleep(0.1)
        return super().read(size)

    def seek(self, *arguments):
        self._ask("seek")
        return super().seek(*arguments)

    def _ask(self, call):
        while self._fault == f"dead-{call}":
            time.sleep(1)


def misbehave(stream):
    fault = Path(stream.name).stem
    if fault == "crash":
        faulthandler.disable()
        ctypes.string_at(0)
    if fault == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "unsupported":
        raise av.error.OSError(errno.ENOTSUP, "Operation not supported")
    while fault == "circles":
        stream.seek(0)
        stream.read(1000)
    if fault == "slow":
        for _ in range(36):
            stream.read(100)
    ballast = b"x" * (600 << 20) if fault == "swell" else b""
    while fault == "hang" or ballast:
        time.sleep(1)


def main():
    for name, reader in list(decoding._READERS.items()):
        decoding._READERS[name] = lambda stream, read=reader, **options: misbehave(stream) or read(stream, **options)
    LocalFiles.open = lambda _, location: Share(location)
    decoding.main()
