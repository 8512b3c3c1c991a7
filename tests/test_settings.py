from pathlib import Path

import pytest

from vidann.core.errors import UsageError
from vidann.settings import Settings


def test_the_manual_describes_every_setting():
    manual = (Path(__file__).parents[1] / "docs" / "settings.md").read_text()
    assert manual.count("| `VIDANN_") == len(Settings.model_fields)
    for name, field in Settings.model_fields.items():
        assert f"`VIDANN_{name.upper()}`" in manual
        assert field.description in manual


def test_arguments_override_variables_and_a_wrong_one_is_named(monkeypatch):
    monkeypatch.setenv("VIDANN_TOP", "3")
    assert (Settings.load().top, Settings.load(top=4).top, Settings.load(top=None).top) == (3, 4, 3)
    monkeypatch.setenv("VIDANN_THRESHOLD", "2")
    with pytest.raises(UsageError, match="VIDANN_THRESHOLD"):
        Settings.load()


@pytest.mark.parametrize("url", ["postgresql://user:Sec@ret@host/db", "postgresql://user:Sec/ret@host/db"])
def test_a_password_that_would_leak_into_messages_is_refused(url):
    with pytest.raises(UsageError, match="percent-encode") as caught:
        Settings.load(database_url=url)
    assert "Sec" not in str(caught.value)


def test_a_password_among_the_options_is_for_postgresql_alone():
    shared = {"database_url": "postgresql://user@host/db?password=Secret&sslmode=require", "object_store": "s3://b"}
    assert Settings.load(**shared, broker_url="rediss://:Secret@[::1]:6379/0?ssl_cert_reqs=required").broker_url
    with pytest.raises(UsageError, match="VIDANN_BROKER_URL: Celery takes no login"):
        Settings.load(**shared, broker_url="redis://host/0?password=Secret")


@pytest.mark.parametrize(("slip", "meant"), [("HOEM", "HOME"), ("API_TOKN", "API_TOKEN"), ("TOKEN", "API_TOKEN")])
def test_a_misspelt_variable_is_refused(monkeypatch, slip, meant):
    monkeypatch.setenv(f"VIDANN_{slip}", "Secret")
    with pytest.raises(UsageError, match=rf"^VIDANN_{slip} is not a setting. Did you mean VIDANN_{meant}\?"):
        Settings.load()


def test_the_variables_of_compose_and_of_kubernetes_services_are_left_alone(monkeypatch):
    services = [f"{name}_{end}" for name in ("S3", "API", "SHARDS", "REDIS") for end in ("PORT", "SERVICE_HOST")]
    for name in ["IMAGE", "PULL_POLICY", *services]:
        monkeypatch.setenv(f"VIDANN_{name}", "1")
    assert Settings.load().top == 10


def test_a_wrong_keyword_or_store_is_explained():
    with pytest.raises(UsageError, match="no setting 'tpo'"):
        Settings.load(tpo=3)
    with pytest.raises(UsageError, match="s3://BUCKET/PREFIX"):
        Settings.load(object_store="/mnt/objects")
