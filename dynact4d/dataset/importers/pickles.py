"""Pickles read as data. Nothing that a pickle names is imported or called, NumPy included.

A list of allowed names would not do: NumPy's own constructors can be made to treat a file's bytes as
pointers. So each name becomes an inert record of its arguments, and `to_array` rebuilds arrays from those.
"""

import pickle
from pathlib import Path
from typing import Any, Self

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError


class _Record:
    """Stands in for a class or function: keeps what it was called with, and the state it was given."""

    name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __new__(cls, *arguments: Any) -> Self:
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_Record]:
        return type("Record", (_Record,), {"name": name})


def read_pickle(path: Path) -> dict[str, Any]:
    """The dictionary that a Python 2 or 3 pickle holds. Pass its arrays to `to_array`."""
    try:
        with path.open("rb") as file:
            content = _Unpickler(file, encoding="latin1").load()
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise InputError(f"{path}: not a readable pickle: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected a pickled dictionary of arrays")
    return content


def to_array(value: Any) -> Array:
    """A pickled NumPy array or scalar, chumpy array or SciPy CSC matrix, as a dense array.

    Raises:
        ValueError: The value is none of those, or is damaged.
    """
    try:
        return _rebuild(value) if isinstance(value, _Record) else np.asarray(value)
    except (AttributeError, LookupError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError("expected an array") from error


def _rebuild(record: _Record) -> Array:
    # Protocols 0 and 1 make every instance through `copyreg._reconstructor(class, ...)`.
    name = record.arguments[0].name if record.name == "_reconstructor" else record.name
    if name == "_reconstruct":
        _, shape, dtype, fortran, data = record.state
        return _from_bytes(data, dtype).reshape(shape, order="F" if fortran else "C")
    if name == "_frombuffer":
        data, dtype, shape, order = record.arguments[:4]
        return _from_bytes(data, dtype).reshape(shape, order=order)
    if name == "scalar":
        dtype, data = record.arguments
        return _from_bytes(data, dtype).reshape(())
    if name == "Ch":
        return to_array(record.state["x"])
    if name in ("csc_matrix", "csc_array"):
        values, rows, starts = (to_array(record.state[key]) for key in ("data", "indices", "indptr"))
        dense = np.zeros(record.state["_shape"])
        np.add.at(dense, (rows, np.repeat(np.arange(len(starts) - 1), np.diff(starts))), values)
        return dense
    raise ValueError(f"expected an array, found a pickled {name!r}")


def _from_bytes(data: Any, dtype: _Record) -> Array:
    if isinstance(data, _Record):  # Python 3 writes bytes for Python 2 as `codecs.encode(text, "latin1")`.
        data = data.arguments[0] if data.arguments else b""
    if isinstance(data, str):
        data = data.encode("latin1")
    # `frombuffer` refuses object arrays, the only kind that holds pointers.
    return np.frombuffer(data, np.dtype(str(dtype.arguments[0])).newbyteorder(dtype.state[1]))
