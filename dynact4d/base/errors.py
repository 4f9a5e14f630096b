"""The error that users see, and the wording shared by its messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user can put right. The command line prints it with no traceback."""


def unknown_name(kind: str, found: object, valid: Iterable[str]) -> str:
    """Say that `found` is no known `kind`, and name the nearest of the `valid` names."""
    names = list(valid)
    nearest = get_close_matches(str(found).lower()[:100], names, n=1, cutoff=0)
    if not nearest:
        return f"unknown {kind} {found!r}; there are none"
    listing = f" (valid: {', '.join(names)})" if len(names) <= 20 else ""
    return f"unknown {kind} {found!r}; did you mean {nearest[0]!r}?{listing}"
