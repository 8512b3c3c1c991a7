from tests.pipeline.conftest import library, open_library  # noqa: F401
