"""What S3 servers do that MinIO on a good day does not."""

import base64
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.buckets import access_to
from vidann.core.errors import LibraryError, Outage, Unavailable
from vidann.storage import snapshots
from vidann.storage.cache import Cache
from vidann.storage.s3 import S3, Access
from vidann.storage.s3_store import S3Store


class Scripted(BaseHTTPRequestHandler):
    def answer(self):
        self.server.asked.append((self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0))))
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.body) + self.server.withheld))
        self.end_headers()
        self.wfile.write(self.server.body)

    do_GET = do_PUT = do_POST = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.asked, server.status, server.body, server.withheld = [], 200, b"", 0
        access = Access(f"http://127.0.0.1:{server.server_port}", "us-east-1", "key", "secret")
        server.store = S3Store("s3://bucket/library", access, tmp_path)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_deletion_has_the_md5_that_older_servers_want_and_fails_if_one_key_does(server):
    server.body = b"<DeleteResult><Error><Key>library/packs/b</Key><Code>AccessDenied</Code></Error></DeleteResult>"
    with pytest.raises(Unavailable, match="packs/b could not be deleted"):
        server.store.delete(["packs/a", "packs/b"])
    [(headers, body)] = server.asked
    assert headers.get_all("Content-MD5") == [base64.b64encode(hashlib.md5(body).digest()).decode()]


def test_a_body_that_is_cut_short_is_an_outage_and_leaves_no_copy(server, tmp_path):
    server.body, server.withheld = b"half", 4
    for read in (server.store.get, server.store.path):
        with pytest.raises(Outage):
            read("packs/a")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, b"<!doctype html><p>A proxy's page"),
        (200, b"<html><body>A proxy's page that is well formed</body></html>"),
        (200, b"<Error><Code>InternalError</Code></Error>"),
        (400, b"<Error><Code>RequestTimeout</Code></Error>"),
    ],
)
def test_a_listing_that_failed_does_not_pass_for_an_empty_one(server, status, body):
    server.status, server.body = status, body
    with pytest.raises(Outage):
        list(server.store.list("packs/"))


def test_a_copy_that_was_damaged_on_its_way_is_not_kept(bucket, tmp_path):
    store = S3Store(f"s3://{bucket.name}", access_to(bucket), tmp_path)
    checksums = snapshots.save_part(store, "first", "root", b"whole")
    snapshot = SimpleNamespace(id="first", format=snapshots.FORMAT, checksums=checksums)
    address = f"{store.name}/{snapshots.part_key('first', 'root', checksums['root'])}"
    Cache(tmp_path).add(address, S3(access_to(bucket)).read(address).etag, [b"whale"])
    with pytest.raises(LibraryError, match="damaged"):
        snapshots.open_part(store, snapshot, "root")
    assert snapshots.open_part(store, snapshot, "root")[:] == b"whole"
