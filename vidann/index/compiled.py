"""How the index calls Numba."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba.extending
import numpy as np
from numba.core import caching
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64

Function = TypeVar("Function", bound=Callable[..., Any])
_NumbaCache: Any = caching.FunctionCache


class _Cache(_NumbaCache):  # type: ignore[misc]
    """Numba's own fails the call on a damaged file or a full disk. Here they cost only a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Damage can make Numba's reader raise anything.
            self._forget()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:
            self._forget()  # The index is written first, and may now name an older version's code.

    def _forget(self) -> None:
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()


def kernel(function: Function) -> Function:
    """Compiles at first use and keeps the result on disk. Kernels allocate nothing, so they count no references."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
    compiled: Any = numba.njit(**options)(function)
    with suppress(RuntimeError):  # No folder can be written.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Kernels call the result without the definition's first argument."""
    return cast(Callable[..., Any], numba.extending.intrinsic(definition))


def read_only(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """One array type for fresh and memory-mapped inputs alike, so that a kernel is compiled once."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector load spans two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)
