"""Training batches. Each is a function of the seed, the step and the process alone, so resuming is exact."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.files import atomic_path, json_digest
from hflow.config import Recipe
from hflow.data.augment import jitter_colours, mirrored, random_prompts, rolled
from hflow.data.clutter import cluttered
from hflow.data.examples import make_examples
from hflow.data.footage import Footage
from hflow.data.teachers import Teachers
from hflow.losses.objective import Targets
from hflow.model.records import Inputs

CACHE_FORMAT = 1
WIDE_STRIDE = 3
ROLLED_SHARE, ROLL, ZOOM = 0.7, 0.17, 0.04  # for `crop` heads; deviations in radians, and of the log
CACHED_RUN = 512  # frames prepared at once, which bounds memory


@dataclass(frozen=True)
class Run:
    """Evenly spaced frames of one video, from which clips are cut. `file` holds its examples, if cached."""

    footage: Footage
    frames: range
    wide: bool
    file: Path | None


class Batches(Dataset[dict[str, Tensor]]):
    """One process's batch for each step.

    Args:
        cache: Where decoded examples are kept, or None to decode each clip when it is drawn.
    """

    def __init__(
        self,
        footage: Sequence[Footage],
        teachers: Teachers,
        recipe: Recipe,
        cache: Path | None,
        rank: int = 0,
    ) -> None:
        self._teachers, self._model, self._train, self._rank = teachers, recipe.model, recipe.train, rank
        kinds = {(stride, False): (1 - self._train.wide_share) for stride in self._train.strides}
        kinds = {kind: share / len(kinds) for kind, share in kinds.items()}
        if self._train.wide_share:
            kinds[WIDE_STRIDE, True] = self._train.wide_share
        found: dict[tuple[int, bool], list[Run]] = {kind: [] for kind in kinds}
        for video in footage:
            teachers.check(video)
            source = json_digest([video.identity(), teachers.identity(video)]) if cache else ""
            for kind in kinds:
                found[kind] += self._runs(video, *kind, cache, source)
        self.runs = [run for runs in found.values() for run in runs]
        if all(run.wide for run in self.runs):
            raise InputError(
                f"no video is long enough for {self._needed(False)} frames at strides {self._train.strides}"
            )
        chances = []
        for kind, runs in found.items():
            starts = np.array([len(run.frames) - self._needed(run.wide) + 1 for run in runs])
            chances += list(kinds[kind] * starts / starts.sum())
        self._chances = np.array(chances) / sum(chances)

    def _needed(self, wide: bool) -> int:
        """Frames that a clip takes. `crop` heads learn from the flow to the next frame, so it must exist."""
        return self._train.frames + (self._model.crops and not wide)

    def _runs(self, video: Footage, stride: int, wide: bool, cache: Path | None, source: str) -> list[Run]:
        frames, model = range(0, video.length, stride), self._model
        pieces = (
            [frames[at : at + CACHED_RUN] for at in range(0, len(frames), CACHED_RUN)] if cache else [frames]
        )
        settings = [CACHE_FORMAT, source, wide, model.heads, model.size, model.motion_size]
        return [
            Run(video, piece, wide, cache and cache / f"{json_digest([*settings, str(piece)])[:24]}.npy")
            for piece in pieces
            if len(piece) >= self._needed(wide)
        ]

    def prepare(self, run: Run) -> None:
        """Put a run's examples in the cache."""
        assert run.file is not None
        rng = np.random.default_rng([*run.footage.name.encode(), run.frames.start, run.frames.step, run.wide])
        examples = make_examples(run.footage, self._teachers, run.frames, self._model, rng, wide=run.wide)
        with atomic_path(run.file) as partial:
            np.save(partial, examples)

    def __len__(self) -> int:
        return self._train.steps

    def __getitem__(self, step: int) -> dict[str, Tensor]:
        rng = np.random.default_rng([self._train.seed, step, self._rank])
        chosen = rng.choice(len(self.runs), self._train.clips, p=self._chances)
        clips = [self._clip(self.runs[index], rng) for index in chosen]
        return {name: torch.from_numpy(np.stack([clip[name] for clip in clips])) for name in clips[0]}

    def _clip(self, run: Run, rng: np.random.Generator) -> dict[str, Array]:
        start, count = int(rng.integers(len(run.frames) - self._needed(run.wide) + 1)), self._train.frames
        if run.file:
            rows = np.load(run.file, mmap_mode="r")[start : start + count]
        else:
            before = min(start, self._model.crops)
            frames = run.frames[start - before : start + self._needed(run.wide)]
            phase = int(rng.integers(min(frames.step, run.footage.length - frames[-1])))
            frames = range(frames.start + phase, frames.stop + phase, frames.step)
            rows = make_examples(run.footage, self._teachers, frames, self._model, rng, wide=run.wide)
            rows = rows[before : before + count]
        clip = {name: _unpacked(rows[name]) for name in rows.dtype.names}
        if rng.random() < 0.5:
            clip = mirrored(clip)
        if self._model.crops and rng.random() < ROLLED_SHARE:
            clip = rolled(clip, rng.normal(0, ROLL), float(np.exp(rng.normal(0, ZOOM))))
        if self._model.crops and rng.random() < self._train.clutter_share:
            clip["images"] = cluttered(clip["images"], clip["mask"], rng)
        clip["images"] = jitter_colours(clip["images"], self._train.colour_jitter, rng)
        clip["prompts"] = np.stack([random_prompts(mask, rng) for mask in clip["mask"]])
        clip["camera_known"] = np.array(self._model.crops or run.footage.cameras is not None)
        return clip


def _unpacked(values: Array) -> Array:
    """A field as an ordinary array. Torch widens float16 many times as fast as NumPy."""
    values = np.array(values)
    return torch.from_numpy(values).float().numpy() if values.dtype == np.float16 else values


def to_inputs(batch: dict[str, Tensor], device: torch.device) -> Inputs:
    """The network's part of a batch, whose images are uint8 and whose maps are channels-last."""
    moved = {name: batch[name].to(device, non_blocking=True) for name in Inputs._fields if name in batch}
    moved["images"] = moved["images"].movedim(-1, 2) / 255
    if "motion" in moved:
        moved["motion"] = moved["motion"].movedim(-1, 2).contiguous()
    return Inputs(**moved)


def to_targets(batch: dict[str, Tensor], device: torch.device) -> Targets:
    return Targets(
        **{name: batch[name].to(device, non_blocking=True) for name in Targets._fields if name in batch}
    )
