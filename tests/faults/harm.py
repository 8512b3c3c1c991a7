"""Ways to damage a file, and to run the command in this process."""

import sys
from unittest.mock import patch

import pytest

from vidann.cli import main


def overwrite(path):
    path.write_bytes(b"\xa5" * path.stat().st_size)


def truncate(path):
    path.write_bytes(path.read_bytes()[:100])


def delete(path):
    path.unlink()


def failed_checks(library):
    return [check.name for check in library.doctor() if not check.ok]


def command(*arguments):
    """Its exit status. An error that would be a traceback is raised."""
    argv = ["vidann", *map(str, arguments)]
    with patch.object(sys, "argv", argv), patch("vidann.cli.collect_seldom"), pytest.raises(SystemExit) as ended:
        main()
    return ended.value.code
