import pytest

from vidann.storage.catalog import postgres_catalog, sqlite_catalog


@pytest.fixture(params=["sqlite", "postgresql"])
def open_catalog(request, tmp_path):
    """Each call connects anew to one empty database."""
    url = request.getfixturevalue("database_url") if request.param == "postgresql" else None
    opened = []

    def open_():
        opened.append(postgres_catalog(url, 60) if url else sqlite_catalog(tmp_path / "catalog.sqlite"))
        return opened[-1]

    yield open_
    for catalog in opened:
        catalog.close()


@pytest.fixture
def catalog(open_catalog):
    catalog = open_catalog()
    catalog.upgrade()
    return catalog
