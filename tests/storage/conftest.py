import pytest

from vidann.storage.catalog import sqlite_catalog
from vidann.storage.objects import FolderStore


@pytest.fixture
def catalog(tmp_path):
    catalog = sqlite_catalog(tmp_path / "catalog.sqlite")
    catalog.upgrade()
    yield catalog
    catalog.close()


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path / "objects")
