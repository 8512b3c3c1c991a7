from tests.pipeline.conftest import library, open_library

__all__ = ["library", "open_library"]
