"""What is kept of a scored sequence: sums, from which every figure follows, so that shards merge exactly."""

from __future__ import annotations

from typing import Annotated, NamedTuple

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from dynact4d.base.spec import Spec
from dynact4d.submission.header import Label

ALL = "all"


class FlowSums(NamedTuple):
    """Over a group of pixels; lengths in metres. The last two are over its `moving` pixels."""

    pixels: NonNegativeFloat = 0
    error: NonNegativeFloat = 0
    length: NonNegativeFloat = 0
    strict: NonNegativeFloat = 0
    relax: NonNegativeFloat = 0
    moving: NonNegativeFloat = 0
    one_minus_cos: NonNegativeFloat = 0
    within: NonNegativeFloat = 0


class StillSums(NamedTuple):
    """The pixels on which predicting no motion passes each accuracy."""

    strict: NonNegativeFloat = 0
    relax: NonNegativeFloat = 0


class DepthSums(NamedTuple):
    """Absolute error in metres over pixels, and SiLog over frames."""

    pixels: NonNegativeFloat = 0
    error: NonNegativeFloat = 0
    frames: NonNegativeFloat = 0
    silog: NonNegativeFloat = 0


class PoseSums(NamedTuple):
    """Mean joint errors in metres, over frames."""

    frames: NonNegativeFloat = 0
    absolute: NonNegativeFloat = 0
    root_aligned: NonNegativeFloat = 0
    procrustes: NonNegativeFloat = 0


class Evidence(Spec):
    """How one kind of prediction relates to the truth, which gives its scale and shows up wrong axes.

    Attributes:
        predicted, true: summed magnitudes.
        directions: (9,) the summed outer products of predicted and true directions.
        count: how many were summed.
    """

    predicted: NonNegativeFloat
    true: NonNegativeFloat
    directions: Annotated[tuple[float, ...], Field(min_length=9, max_length=9)]
    count: NonNegativeInt


class WorstFrame(Spec):
    """The frame with the greatest EPE, and its errors as a small PNG in base64; see `error_maps`."""

    frame: NonNegativeInt
    epe_mm: NonNegativeFloat
    picture: Annotated[str, Field(pattern=r"^[A-Za-z0-9+/=]+$", max_length=1 << 18)]


class SequenceScore(Spec):
    """One sequence's part of a result.

    Attributes:
        digest: of the sequence's content.
        camera_moves: during the frames played.
        frames: those scored, of which the method declared `missed`.
        seconds: the method's time on those frames, if it is known.
        gives: which of `flow`, `depth` and `joints` the method gave.
        flow: for `ALL`, and for each "breakdown/group" that has pixels.
    """

    digest: str
    attributes: dict[str, str]
    camera_moves: bool
    frames: NonNegativeInt
    missed: NonNegativeInt
    seconds: NonNegativeFloat | None
    gives: tuple[str, ...]
    flow: dict[Label, FlowSums]
    still: StillSums
    depth: DepthSums
    pose: PoseSums
    evidence: dict[str, Evidence]
    worst: WorstFrame | None = None
