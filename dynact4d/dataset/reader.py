"""A dataset as a mapping from "take/camera" to a sequence."""

from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from dynact4d.base.errors import InputError, unknown_name
from dynact4d.base.files import json_digest
from dynact4d.dataset.layout import Layout
from dynact4d.dataset.sequence import Sequence
from dynact4d.dataset.take import StoredTake


class Dataset(Mapping[str, Sequence]):
    """The complete sequences of a dataset, in its manifest's order.

    Attributes:
        planned: the names of all sequences that the manifest lists, complete or not.
        has_labels: False for a test set that was packed without them.
    """

    def __init__(self, root: str | PathLike[str]) -> None:
        self.root = Path(root).absolute()
        self.files = Layout(self.root)
        index = self.files.index()
        self.name: str = index["name"]
        self.version: str = index["version"]
        self.engine: str = index["engine"]
        self.planned: list[str] = index["sequences"]
        self.has_labels: bool = index["labels"]
        self._take_record = lru_cache(maxsize=8)(self.files.take_record)
        self._take = lru_cache(maxsize=4)(self._open_take)
        self._sequence = lru_cache(maxsize=8)(self._open_sequence)

    def __getitem__(self, name: str) -> Sequence:
        return self._sequence(name)

    def __contains__(self, name: object) -> bool:
        return name in self._digests

    def __iter__(self) -> Iterator[str]:
        return iter(self._digests)

    def __len__(self) -> int:
        return len(self._digests)

    def __repr__(self) -> str:
        return f"<Dataset {self.name} version {self.version}: {len(self)} of {len(self.planned)} sequences>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.root,)

    def select(self, glob: str | None) -> list[str]:
        """Names of the complete sequences that match; an error if there are none."""
        if not self:
            raise InputError(
                f"{self.root}: no sequence is complete yet; run the command that writes it again"
            )
        return matching(self, glob)

    def content_hash(self, names: Iterable[str] | None = None) -> str:
        """SHA-256 of the RGB and of all that labels depend on, for the named sequences or for all."""
        return json_digest({name: self._digests[name] for name in (self if names is None else names)})

    @cached_property
    def _digests(self) -> dict[str, str]:
        records = ((name, self._record(name)) for name in self.planned)
        return {name: record["digest"] for name, record in records if record}

    def _record(self, name: str) -> dict[str, Any] | None:
        return self.files.sequence_record(name, self._take_record(name.partition("/")[0]))

    def _open_take(self, take: str) -> StoredTake:
        return StoredTake(self.files.take(take), self._take_record(take) or {}, labelled=self.has_labels)

    def _open_sequence(self, name: str) -> Sequence:
        if name not in self.planned:
            raise KeyError(unknown_name("sequence", name, self.planned))
        record = self._record(name)
        if record is None:
            raise KeyError(f"sequence {name!r} is not complete")
        return Sequence(self.files, name, record, self._take(name.partition("/")[0]))


def matching(names: Iterable[str], glob: str | None) -> list[str]:
    """The "take/camera" names that match `glob` whole or by their take; an error if there are none."""
    names = list(names)
    if glob is None:
        return names
    chosen = [name for name in names if fnmatchcase(name, glob) or fnmatchcase(name.partition("/")[0], glob)]
    if not chosen:
        raise InputError(f"--only matches nothing: {unknown_name('sequence', glob, names)}")
    return chosen
