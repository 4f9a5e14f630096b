"""Disk and time that rendering will take, from rates measured on the benchmark's own takes."""

from dataclasses import dataclass

from dynact4d.manifest.schema import Manifest, Take

_FULL_HD = 1920 * 1080
_PERSON_VERTICES = 24_000


@dataclass(frozen=True)
class Cost:
    """Bytes on disk, and seconds of one core."""

    bytes: float = 0
    seconds: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.bytes + other.bytes, self.seconds + other.seconds)


def stage_cost(manifest: Manifest, take: Take) -> Cost:
    return Cost(take.frames * 60_000, take.frames * 0.015 + 1)


def film_cost(manifest: Manifest, take: Take, camera: str) -> Cost:
    area = take.resolution[0] * take.resolution[1] / _FULL_HD
    return Cost(take.frames * 30_000 * area, take.frames * (0.004 + 0.03 * area))


def gbuffer_cost(take: Take) -> Cost:
    area = take.resolution[0] * take.resolution[1] / _FULL_HD
    return Cost(take.frames * 1e6 * area, take.frames * (0.002 + 0.02 * area))
