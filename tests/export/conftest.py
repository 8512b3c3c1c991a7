from tests.pipeline.conftest import folder, learnt, library, open_library  # noqa: F401
