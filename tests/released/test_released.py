"""A library of each release opens whole, and goes on working. The archives are never made again."""

import json
import subprocess
import tarfile
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from stack.install import program
from tests.libraries import run_inline
from tests.released.contents import UPLOADED, contents
from vidann import Library
from vidann.storage.schema import VERSION_TABLE, tables

ARCHIVES = sorted(Path(__file__).parent.glob("*/*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: f"{path.parent.name}-{path.name.split('.')[0]}")
def released(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    url = None
    if (dump := tmp_path / "catalog.sql").exists():
        url = request.getfixturevalue("database_url")
        subprocess.run([program("psql"), "-q", "-v", "ON_ERROR_STOP=1", "--file", dump, url], check=True)
    with Library(tmp_path / "home", database_url=url, processes=1) as library:
        if url:
            library.restore()
        yield run_inline(library)


def differences(now, then, place=""):
    """A later version may add keys, and round otherwise."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then:
            yield from differences(now.get(key, "missing"), then[key], f"{place}/{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(now, then, strict=True)):
            yield from differences(*pair, f"{place}/{number}")
    elif now != (pytest.approx(then, abs=2e-3) if isinstance(then, float) else then):
        yield place, now, then


def test_the_first_release_is_kept():
    assert [path.name for path in ARCHIVES if path.parent.name == "0.1.0"] == ["postgresql.tar.xz", "sqlite.tar.xz"]


def test_it_shows_what_it_showed_and_goes_on_learning(released, tmp_path):
    then = json.loads((tmp_path / "contents.json").read_text())
    assert all(then.values())
    assert not list(differences(contents(released), then))
    assert [check for check in released.doctor() if not check.ok] == []
    with released.services.catalog.read() as db:
        assert not compare_metadata(MigrationContext.configure(db, opts={"version_table": VERSION_TABLE}), tables)

    # The sources are gone, so nothing can be decoded again.
    released.rollback()
    released.publish(released.rebuild().snapshot)
    assert released.annotate() == then["status"]["annotated"]
    assert {"cat", "tabby"} & {one.tag for one in released.show(UPLOADED).tags}
    assert "cute" not in {one.tag for one in released.show("cat-3.mp4").tags}
