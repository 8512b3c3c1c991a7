"""The API against its own description."""

import subprocess
import sys

from tests.web.serving import served

TOKEN = "a-token-that-only-this-test-uses"
# Most requests name a real video, tag or concept, so that real answers are checked too.
CONFIG = f"""
seed = 2010
headers = {{ Authorization = "Bearer {TOKEN}" }}
generation = {{ max-examples = 10, database = "none" }}
phases.stateful.enabled = false
phases.coverage.unexpected-methods = ["options", "post"]
# A schema cannot say which files are videos, which cursors were given out, or which ids were removed.
checks.positive_data_acceptance.expected-statuses = ["2xx", "401", "403", "404", "409", "410", "422"]

[[operations]]
include-method = "GET"
parameters = {{ id = "cat-1.mp4" }}
"""


def test_schemathesis_finds_nothing(taught, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with served(taught.settings.changed(api_token=TOKEN)) as url:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json", "--checks", "all"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert " passed" in run.stdout
