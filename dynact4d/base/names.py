"""Ids of takes and cameras, which are also folder names on every system."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import PureWindowsPath

from dynact4d.base.errors import InputError

_ID = re.compile(r"\w([\w .+-]{0,78}[\w+-])?")


def checked_id(text: str) -> str:
    """`text` in Unicode's composed form, if it is safe as a single folder name."""
    name = unicodedata.normalize("NFC", text)
    if not _ID.fullmatch(name) or PureWindowsPath(name).is_reserved():
        raise InputError(
            f"{text[:100]!r} cannot be an id: use up to 80 letters, digits, spaces and _ . + -, "
            "starting with a letter or digit, and not a device name such as 'con'"
        )
    return name


def require_distinct(kind: str, ids: Iterable[str]) -> None:
    """Refuse ids that would share a folder, as those differing only in case do on Windows and macOS."""
    seen = set()
    for name in ids:
        if name.casefold() in seen:
            raise InputError(f"{kind} id {name!r} is used twice")
        seen.add(name.casefold())
