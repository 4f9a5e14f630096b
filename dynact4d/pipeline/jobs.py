"""Units of work, and where they are to run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from dynact4d.base.progress import Progress

T = TypeVar("T")


@dataclass(frozen=True)
class Job(Generic[T]):
    """Work that is safe to run again.

    Attributes:
        run: picklable. It reports progress that adds up to `weight`.
        weight: frames, or what stands for them in the progress bar.
        after: the name of a job that must succeed first.
    """

    name: str
    run: Callable[[Progress], T]
    weight: float = 1
    after: str | None = None


@dataclass(frozen=True)
class Execution:
    """Where jobs run.

    Attributes:
        workers: how many run at once. By default, one for each core.
        ray: the address of a Ray cluster, to use in place of this machine.
        shard: (i, n) to do only share i, counted from 0, of n.
    """

    workers: int | None = None
    ray: str | None = None
    shard: tuple[int, int] | None = None

    def share(self, items: Sequence[T]) -> list[T]:
        """This shard's items. Every shard must pass the same ones, whatever is already done."""
        index, count = self.shard or (0, 1)
        return list(items[index::count])

    @property
    def local_workers(self) -> int:
        from loky import cpu_count

        return self.workers or int(cpu_count())
