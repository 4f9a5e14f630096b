"""From what `--method` names to a method."""

from __future__ import annotations

import functools
import hashlib
import importlib
import inspect
import itertools
import os
import sys
import types
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from dynact4d.base.errors import InputError, unknown_name
from dynact4d.base.files import json_digest, sha256
from dynact4d.base.spec import validate
from dynact4d.methods.interface import INPUTS, Method
from dynact4d.methods.references import Oracle
from dynact4d.submission.header import MethodCard

ENTRY_POINT_GROUP = "dynact4d.methods"
_LIFTING = "dynact4d.methods.lifting:Lifting"
BUILT_IN: dict[str, tuple[str, dict[str, Any]]] = {
    "zero": ("dynact4d.methods.references:Zero", {}),
    "oracle-truth": ("dynact4d.methods.references:Truth", {}),
    "oracle-body": ("dynact4d.methods.references:Body", {}),
    "oracle-rigid": ("dynact4d.methods.references:Rigid", {}),
    "oracle-2d": ("dynact4d.methods.references:Planar", {}),
    "lift": (_LIFTING, {}),
    **{f"{flow}+box": (_LIFTING, {"flow": flow, "depth": "box"}) for flow in ("dis", "raft")},
    **{
        f"{flow}+{depth}{suffix}": (_LIFTING, {"flow": flow, "depth": depth, "constant": bool(suffix)})
        for flow, depth, suffix in itertools.product(
            ("dis", "raft"), ("depthpro", "zoedepth"), ("", "-constant")
        )
    },
}
_built: dict[str, Method] = {}


@dataclass(frozen=True)
class Recipe:
    """How to build a method. Unlike a method, it is cheap to send to a worker.

    Attributes:
        reference: a built-in name, an entry point, `package.module:Class` or `file.py:Class`.
        options: keyword arguments for the class.
        folder: where relative paths and modules are looked for.
    """

    reference: str
    options: dict[str, Any] = field(default_factory=dict)
    folder: Path = field(default_factory=Path.cwd)

    def build(self) -> Method:
        """The method. A process keeps the last one that it built, until its code or options change."""
        if self.fingerprint not in _built:
            _built.clear()
            _built[self.fingerprint] = self._build()
        return _built[self.fingerprint]

    @functools.cached_property
    def fingerprint(self) -> str:
        """A digest of the class's source file, the options, and the files that options name."""
        target, options = self._target()
        files = [Path(inspect.getfile(_find_class(target, self.folder)))]
        files += [Path(value) for value in options.values() if isinstance(value, (str, Path))]
        contents = [sha256(file) for file in files if os.path.isfile(file)]
        return json_digest([target.rpartition(":")[2], repr(sorted(options.items())), contents])

    def _target(self) -> tuple[str, dict[str, Any]]:
        if ":" in self.reference:
            return self.reference, self.options
        known: dict[str, tuple[str, dict[str, Any]]]
        known = {point.name: (point.value, {}) for point in entry_points(group=ENTRY_POINT_GROUP)} | BUILT_IN
        if self.reference not in known:
            hint = f"\nFor your own, write {self.reference.removesuffix('.py')}.py:Class" * (
                "." in self.reference
            )
            raise InputError(unknown_name("method", self.reference, known) + hint)
        target, defaults = known[self.reference]
        return target, defaults | self.options

    def _build(self) -> Method:
        target, options = self._target()
        kind = _find_class(target, self.folder)
        try:
            inspect.signature(kind).bind(**options)
        except TypeError as error:
            accepted = ", ".join(inspect.signature(kind).parameters) or "none"
            raise InputError(f"{self.reference}: {error}; its options are: {accepted}") from error
        return kind(**options)


def built(method: Recipe | Method) -> Method:
    return method.build() if isinstance(method, Recipe) else method


def card_of(method: Method) -> MethodCard:
    """What the method declares about itself, checked."""
    name = method.name or type(method).__name__
    oracle = isinstance(method, Oracle)
    if isinstance(method.inputs, str):
        raise InputError(f"{name}: inputs must be a tuple, such as ({method.inputs!r},)")
    for found in () if oracle else method.inputs:
        if found not in INPUTS:
            raise InputError(f"{name}: {unknown_name('input', found, INPUTS)}")
    declared = {
        "method": name,
        "flow_frame": method.flow_frame,
        "track": "oracle" if oracle else method.track,
        "inputs": method.inputs,
        "shared_joints": method.shared_joints,
    }
    return validate(MethodCard, declared, name)


def _find_class(target: str, folder: Path) -> type[Method]:
    where, _, name = target.rpartition(":")
    module = _import_file(folder / where) if where.endswith(".py") else _import_module(where, folder)
    methods = {
        key: value
        for key, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, Method) and not inspect.isabstract(value)
    }
    if name in methods:
        return methods[name]
    if hasattr(module, name):
        raise InputError(
            f"{target} must be a subclass of {Method.__module__}.Method, with a `predict` method"
        )
    raise InputError(f"{where}: {unknown_name('class', name, methods)}")


def _import_module(name: str, folder: Path) -> Any:
    if not all(part.isidentifier() for part in name.split(".")):
        raise InputError(f"{name!r} is neither a module's name nor a .py file")
    _search(folder)
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise InputError(f"cannot import {name}: {error}") from error


def _import_file(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    source = path.read_bytes()
    name = f"dynact4d_method_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}"
    if name not in sys.modules:
        _search(path.parent)
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _search(folder: Path) -> None:
    """Let a method import the files beside it, as a script can."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
