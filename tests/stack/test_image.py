"""What can be told about the image without building it. `python -m stack.image` builds and runs it."""

import re
import subprocess

import pytest
from pathspec import PathSpec

from stack.host import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text("utf-8")
RULES = re.findall(r"^(!?)([^#\n].*)", (ROOT / ".dockerignore").read_text("utf-8"), re.MULTILINE)
# Unlike git, a builder anchors every pattern at the root, and lets the last one that matches decide.
IGNORED = PathSpec.from_lines("gitignore", [f"{sign}/{pattern}" for sign, pattern in RULES])


def test_every_file_of_the_product_reaches_the_builder():
    listing = subprocess.run(["git", "ls-files", "vidann", "workers", "dags"], cwd=ROOT, capture_output=True, text=True)
    if listing.returncode:
        pytest.skip("This is not a git checkout.")
    files = [*listing.stdout.splitlines(), "pyproject.toml", "uv.lock"]
    assert "vidann/settings.py" in files
    assert list(IGNORED.match_files(files)) == []


def test_nothing_secret_or_local_reaches_the_builder():
    local = [".env", ".git/config", ".venv/a.py", "secrets", "workers/.env", "vidann/index/__pycache__/scan.nbc"]
    assert list(IGNORED.match_files(local)) == local


def test_the_image_installs_with_the_makefiles_uv():
    (series,) = re.findall(r"'uv>=([\d.]+),", (ROOT / "Makefile").read_text("utf-8"))
    assert f"uv=={series}." in DOCKERFILE


def test_the_files_that_the_images_variables_name_exist():
    named = re.findall(r"^ +\w+=/opt/vidann/(\S+)", DOCKERFILE, re.MULTILINE)
    assert named
    assert [path for path in named if not (ROOT / path).exists()] == []
