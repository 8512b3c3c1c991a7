"""Wrong credentials are explained, and no secret is shown."""

import logging
import socket
import traceback
from urllib.parse import quote, urlsplit

import pytest
from sqlalchemy import make_url

from tests.faults.harm import command
from vidann import Library
from vidann.cluster.broker import broker_errors, connect
from vidann.core.errors import Unavailable, VidannError
from vidann.settings import Settings

SECRET = "hunter"
PASSWORDS = [f"{SECRET}{sign}{SECRET}" for sign in ["", *"@:/%#?&[] \n\u00e9\uff20"]] + [f"[{SECRET}]", f"1/{SECRET}"]
SERVER_URLS = [
    "{scheme}://user:{raw}@{server}/0",
    "{scheme}://:{encoded}@{server}/0",
    "{scheme}://user:{encoded}",
    "{scheme}://user:{encoded}{server}/0",
    "{scheme}://user:{encoded}@{server}x/0",
    "{scheme}:/user:{encoded}@{server}/0",
    "user:{encoded}@{server}",
    "{scheme}://{server}/0?password={encoded}",
    "{scheme}://{server}/0?password={raw}",
    "{scheme}://{server}/0&password={encoded}",
    "{scheme}://{server}/0 password={encoded}",
    "http://user:{encoded}@{server}/0",
]
ADDRESSES = [
    ("s3_endpoint", "http://key:{encoded}@{server}"),
    ("sources_s3_endpoint", "http://{server}/?token={encoded}"),
    ("object_store", "s3://key:{encoded}@bucket/library"),
    ("sources", "s3://key:a/{encoded}@bucket/uploads"),
    ("api_token", "{raw}"),
]


@pytest.fixture
def nobody():
    """A port of this machine that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def filled(template, **values):
    return [template.format(raw=raw, encoded=quote(raw, safe=""), **values) for raw in PASSWORDS]


def shown_by(use, settings):
    """All that a user of the Python API could see. Only vidann's own errors may come."""
    shown = []
    try:
        shown.append(repr(Settings(**settings)))
    except (ValueError, VidannError) as error:
        shown += traceback.format_exception(error)
    try:
        with Library(**settings) as library:
            shown.append(use(library))
    except VidannError as error:
        shown += traceback.format_exception(error)
    return "".join(shown)


def test_no_setting_shows_its_secret_however_it_is_written(cluster_settings, nobody, caplog):
    def status(library):
        url = make_url(library.settings.database_url.get_secret_value())
        assert f"{url.host}:{url.port}" == nobody
        return str(library.status())

    def ping(library):
        url = urlsplit(library.settings.broker_url.get_secret_value())
        assert f"{url.hostname}:{url.port}" == nobody
        with broker_errors(library.settings), connect(library.settings) as redis:
            return str(redis.ping())

    caplog.set_level(logging.INFO)
    cases = [(name, template, "", lambda library: "") for name, template in ADDRESSES]
    for template in SERVER_URLS:
        cases += [("database_url", template, "postgresql", status)]
        cases += [("broker_url", template, "redis", ping)]
    leaks = [
        value
        for name, template, scheme, use in cases
        for value in filled(template, scheme=scheme, server=nobody)
        if SECRET in shown_by(use, cluster_settings | {name: value})
    ]
    assert leaks == []
    assert SECRET not in caplog.text


@pytest.mark.parametrize(
    ("name", "check", "advice"),
    [
        ("database_url", "catalog", "VIDANN_DATABASE_URL"),
        ("broker_url", "workers", "VIDANN_BROKER_URL"),
        ("s3_secret_key", "object store", "VIDANN_S3_*"),
        ("s3_access_key", "object store", "VIDANN_S3_*"),
    ],
)
def test_a_refused_login_names_its_setting(cluster_settings, monkeypatch, capfd, name, check, advice):
    settings, wrong = cluster_settings | {"patience_seconds": 60}, f"{SECRET}@:/%#{SECRET}"
    if name.endswith("url"):
        wrong = make_url(settings[name]).set(username="vidann", password=wrong).render_as_string(hide_password=False)
    for each, value in (settings | {name: wrong}).items():
        monkeypatch.setenv(f"VIDANN_{each.upper()}", str(value))
    with Library() as library:
        assert advice in next(found.detail for found in library.doctor() if found.name == check)
    assert command("rebuild") == 1
    shown = "".join(capfd.readouterr())
    assert advice in shown
    assert SECRET not in shown


def test_a_missing_bucket_is_no_fault_of_a_video(cluster_settings, tagged):
    settings = cluster_settings | {"broker_url": "", "object_store": "s3://not-made/library", "processes": 1}
    with Library(**settings) as library:
        library.ingest(tagged, limit=1)
        with pytest.raises(Unavailable, match="bucket that does not exist"):
            library.extract()
        assert not library.status().problems
