import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from vidann.core.errors import Unavailable
from vidann.features.encoders import ModelPlaces, load_encoder
from vidann.features.weights import Weights

CONTENT = b"weights"
WEIGHTS = Weights("maker/tiny", "a" * 40, {"model.bin": hashlib.sha256(CONTENT).hexdigest()})
# In a process of its own, since the hub's client reads its variables at import.
FETCHING = f"from vidann.features.weights import Weights; print({WEIGHTS!r}.file('model.bin', None).read_text())"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", WEIGHTS.commit)
        self.send_header("ETag", '"etag"')
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.status, server.content = [], 200, CONTENT
        variables = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        variables |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
        server.variables = variables = variables | {"no_proxy": "127.0.0.1"}
        server.fetch = lambda: subprocess.run([sys.executable, "-c", FETCHING], env=variables, capture_output=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_asks_only_for_the_recorded_commit_and_only_once(hub):
    first = hub.fetch()
    assert (first.stdout.strip(), first.stderr) == (CONTENT, b"")
    assert set(hub.asked) == {f"/maker/tiny/resolve/{WEIGHTS.commit}/model.bin"}
    hub.asked.clear()
    assert (hub.fetch().stdout.strip(), hub.asked) == (CONTENT, [])


def test_a_failed_download_says_how_to_work_offline_and_can_be_repeated(hub):
    hub.status = 403
    message = hub.fetch().stderr.decode().rpartition("errors.Unavailable: ")[2]
    assert message.startswith("model.bin of maker/tiny could not be downloaded (403")
    assert "VIDANN_MODEL_FOLDER" in message
    hub.status = 200
    assert hub.fetch().stdout.strip() == CONTENT


def test_a_failed_download_shows_no_login_of_a_mirror(hub):
    hub.status = 403
    hub.variables["HF_ENDPOINT"] = hub.variables["HF_ENDPOINT"].replace("://", "://user:hunter@")
    shown = hub.fetch().stderr
    assert b"could not be downloaded (403" in shown
    assert b"hunter" not in shown


def test_other_bytes_from_the_hub_are_refused(hub):
    hub.content = b"another"
    assert b"Downloading it again did not help" in hub.fetch().stderr.splitlines()[-1]


def test_a_damaged_download_is_made_again(hub, tmp_path):
    hub.fetch()
    next(tmp_path.rglob("model.bin")).write_bytes(b"rotten!")
    assert hub.fetch().stdout.strip() == CONTENT


@pytest.mark.parametrize("inside", ["", "tiny", "maker/tiny"])
def test_a_folder_is_used_only_if_it_holds_the_recorded_weights(tmp_path, inside):
    path = tmp_path / inside / "model.bin"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(CONTENT)
    assert WEIGHTS.file("model.bin", tmp_path) == path
    path.write_bytes(b"fine-tuned")
    with pytest.raises(Unavailable, match=r"is not the model\.bin that vidann expects"):
        WEIGHTS.file("model.bin", tmp_path)


def test_an_empty_folder_is_an_error_and_not_a_download(tmp_path):
    with pytest.raises(Unavailable, match=r"holds no model\.safetensors.*hf download google/siglip"):
        load_encoder("siglip", 1, ModelPlaces(tmp_path / "cache", tmp_path))
