import time

import pytest

from tests.web.serving import calling, outside, refused
from vidann import Library, Settings
from vidann.core.errors import UsageError
from vidann.web.access import COOKIE, Access
from vidann.web.app import create_app

TOKEN = "a-token-that-only-this-test-uses"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with calling({"home": tmp_path_factory.mktemp("open"), "allowed_hosts": "tags.example, Other.example:8443"}) as api:
        yield api


@pytest.fixture
def locked(tmp_path):
    with calling({"home": tmp_path, "api_token": TOKEN}) as api:
        yield api


def test_a_strange_host_or_origin_is_refused(api):
    own = f"127.0.0.1:{api.base_url.port}"
    for host in ("localhost:9", "[::1]:8000", "TAGS.example", "other.example", own):
        assert api.get("/status", headers={"Host": host}).status_code == 200
    for host in ("evil.example", "localhost.evil.example", "tags.example.evil.example", "a@localhost", ""):
        assert refused(api.get("/status", headers={"Host": host})).startswith("403 forbidden")
        assert api.get(outside(api, "/health"), headers={"Host": host}).json() == {"status": "ok"}
    for origin in (f"http://{own}", "https://tags.example", "https://other.example:8443"):
        assert api.post("/retry", json={}, headers={"Origin": origin}).status_code == 200
    for origin in ("https://evil.example", "null", "http://127.0.0.1:1", "https://tags.example:1", ""):
        assert refused(api.put("/video?id=a", json={}, headers={"Origin": origin})).startswith("403 forbidden")
    assert api.get("/status").json()["videos"] == 0


def test_other_addresses_need_a_long_token_which_is_never_shown(tmp_path):
    for address in ("0.0.0.0", "::", "", "tags.example"):  # Nothing listens: the application is only made.
        with Library(tmp_path / "library") as library, pytest.raises(UsageError, match="VIDANN_API_TOKEN"):
            create_app(library, host=address)
    assert not (tmp_path / "library").exists()
    assert Access(Settings.load(api_token=TOKEN), "0.0.0.0").takes(TOKEN)
    with pytest.raises(UsageError, match="24 or more") as caught:
        Settings.load(api_token="hunter2")
    assert "hunter2" not in str(caught.value)
    with pytest.raises(UsageError, match="VIDANN_ALLOWED_HOSTS"):
        Access(Settings.load(allowed_hosts="*"), "127.0.0.1")


def test_every_route_needs_the_token(locked):
    paths = locked.get(outside(locked, "/openapi.json")).json()["paths"]
    assert len(paths) > 20
    for path in paths.keys() - {"/health", "/api/v1/session"}:
        for method in paths[path]:
            answer = locked.request(method, outside(locked, path), headers={"Authorization": f"Bearer {TOKEN}x"})
            assert refused(answer).startswith("401 unauthorized"), path
    assert locked.get("/status", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert locked.get("/status", headers={"Authorization": "Bearer é".encode()}).status_code == 401
    assert [locked.get(outside(locked, path)).status_code for path in ("/", "/health")] == [200, 200]


def test_a_session_stands_for_the_token_until_it_ends(locked):
    assert refused(locked.post("/session", json={"token": "é"})).startswith("401")
    assert TOKEN not in refused(locked.post("/session", json={"token": [TOKEN]}))
    cookie = locked.post("/session", json={"token": TOKEN}).headers["set-cookie"]
    assert ("HttpOnly" in cookie, "SameSite=strict" in cookie, TOKEN in cookie) == (True, True, False)
    assert locked.get("/status").status_code == 200
    locked.delete("/session")
    assert locked.get("/status").status_code == 401

    ours, theirs = (Access(Settings.load(api_token=token), "127.0.0.1") for token in (TOKEN, TOKEN[::-1]))
    sessions = [ours.session(), ours.session(int(time.time()) - 1), theirs.session(), f"9{ours.session()}"]
    statuses = [locked.get("/status", headers={"Cookie": f"{COOKIE}={one}"}).status_code for one in sessions]
    assert statuses == [200, 401, 401, 401]
    over_tls = locked.post(
        "/session", json={"token": TOKEN}, headers={"Host": "localhost", "Origin": "https://localhost"}
    )
    assert "Secure" in over_tls.headers["set-cookie"]


def test_errors_have_one_shape_and_every_answer_its_headers(api, monkeypatch, caplog):
    monkeypatch.setattr(Library, "status", lambda _: {}["a secret"])
    as_json = {"Content-Type": "application/json"}
    answers = [
        (404, api.get("/nothing")),
        (404, api.get(outside(api, "/docs"))),
        (404, api.get(outside(api, "/static/%2e%2e/app.py"))),
        (405, api.post("/video")),
        (422, api.get("/video")),
        (422, api.get("/video?id=a%00")),
        (422, api.get("/video?id=%ed%a0%80")),
        (422, api.put("/video?id=a", content=rb'{"tags": ["\u0000"]}', headers=as_json)),
        (422, api.put("/video?id=a", content=rb'{"title": "\ud800"}', headers=as_json)),
        (422, api.put("/video?id=a", json={"privat": True})),
        (422, api.put("/video?id=a", json={"private": "no"})),
        (400, api.put("/video?id=a", content=b"[" * 100_000, headers=as_json)),
        (409, api.post("/suggest", json={"title": "Before anything is learnt"})),
        (500, api.get("/status")),
    ]
    for status, answer in answers:
        assert refused(answer).startswith(str(status))
        assert "secret" not in answer.text
    assert "a secret" in caplog.text
    assert set(api.post("/video").headers["allow"].split(", ")) == {"GET", "PUT", "PATCH", "DELETE"}
    for _, answer in [*answers, (200, api.get(outside(api, "/")))]:
        assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]
        assert answer.headers["x-content-type-options"] == "nosniff"


def test_an_outage_is_503_and_names_no_password(database_url, postgres, tmp_path):
    with calling({"home": tmp_path, "database_url": database_url}) as api:
        postgres.stop()
        try:
            message = refused(api.get("/status"))
            assert 'vidann_up{service="catalog"} 0.0' in api.get(outside(api, "/metrics")).text
        finally:
            postgres.start()
        assert message.startswith("503 unavailable")
        assert database_url.partition("://")[2].partition("@")[0] not in message
        assert api.get("/status").status_code == 200
