"""What each kind of file weighs in a short sample of a take, from which a whole take's size follows."""

import math
from dataclasses import dataclass

import av

from dynact4d.base.video import KEYFRAME_INTERVAL
from dynact4d.dataset import caches, layout
from dynact4d.dataset.sequence import Sequence

_RECORD_BYTES = 700
_LISTING_BYTES = 125


@dataclass(frozen=True)
class Sizes:
    """Bytes of a take's surface and geometry, and of one camera's RGB and G-buffer files."""

    take: float
    rgb: float
    gbuffers: float


def extrapolate(sample: Sequence, frames: int) -> Sizes:
    """The sizes that a take would have if it went on like `sample` for `frames` frames."""
    growth, take_files = frames / len(sample), sample.take.record["files"]
    take = sum(
        (entry["bytes"] + _LISTING_BYTES) * (growth if name.startswith(layout.SURFACE) else 1)
        for name, entry in take_files.items()
    )
    if sample.video:
        with av.open(str(sample.video)) as container:
            key, *others = (packet.size for packet in container.demux(video=0) if packet.size)
        keys = math.ceil(frames / KEYFRAME_INTERVAL)
        rgb: float = sample.video.stat().st_size - key - sum(others)
        rgb += keys * key + (frames - keys) * sum(others) / max(len(others), 1)
    else:
        rgb = growth * sum(entry["bytes"] + _LISTING_BYTES for entry in sample.record["files"].values())
    gbuffers = growth * caches.missing_bytes(sample, [caches.gbuffer_cache(sample)])
    return Sizes(take + _RECORD_BYTES, rgb + _RECORD_BYTES, gbuffers + frames * _LISTING_BYTES)
