"""How work reports its progress."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called with the number of frames finished since the last call."""


def no_progress(frames: float) -> None:
    """A `Progress` that reports nowhere."""
