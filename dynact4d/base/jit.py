"""Numba compilation with the settings that every hot loop shares."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function: cached on disk, free of the GIL, and dividing by zero as NumPy does."""
    compile_function = numba.njit(**{"cache": True, "nogil": True, "error_model": "numpy", **options})
    return compile_function if function is None else compile_function(function)
