"""How work reports its progress."""

from collections.abc import Callable

Progress = Callable[[int], None]
"""Called with the number of frames finished since the last call."""


def no_progress(frames: int) -> None:
    """A `Progress` that reports nowhere."""
