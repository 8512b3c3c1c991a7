"""The examples of CONTRIBUTING.md, applied to a copy of the package exactly as they are written."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.libraries import copy_clips, edit_sidecar, write_manifest

ROOT = Path(__file__).parents[1]


def apply_examples(checkout):
    shutil.copytree(ROOT / "vidann", checkout / "vidann")
    guide = (ROOT / "CONTRIBUTING.md").read_text()
    files = re.findall(r"Save it as `(.+?)`:\n\n```python\n(.+?)```", guide, re.S)
    lines = re.findall(r"Add one line to `(\w+)` in `(.+?)`:\n\n```\n(.+\n)```", guide)
    assert len(files) == len(lines) == 2
    for path, code in files:
        (checkout / path).write_text(code)
    for table, path, line in lines:
        start = f"\n{table} = {{\n"
        (checkout / path).write_text((checkout / path).read_text().replace(start, start + line))


def test_a_model_and_an_encoder_each_take_one_file_and_one_line(clips, tmp_path):
    def vidann(*arguments):
        command = [sys.executable, "-m", "vidann", *arguments, "--home", "library", "--json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return {row["id"]: row["tags"] for row in map(json.loads, done.stdout.splitlines())}

    apply_examples(tmp_path)
    for clip in copy_clips(clips, tmp_path / "videos").glob("cat*.mp4"):
        edit_sidecar(clip, category="Pets")
    shutil.copy(clips.new / "upload-5.mp4", tmp_path / "videos")
    assert "rocket" in {one["tag"] for one in vidann("run", "videos", "--encoder", "grid")["upload-5.mp4"]}

    asked = write_manifest(tmp_path / "asked.jsonl", [{"id": "new", "category": "Pets"}])
    for model in ("category", "fused"):
        found = {one["tag"]: one for one in vidann("suggest", asked, "--model", model)["new"]}
        assert found["cat"]["evidence"]["words"] == ["Pets"]
        assert "rocket" not in found
