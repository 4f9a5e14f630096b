"""`submission.json`: who made the predictions, from what, and under which protocol."""

from __future__ import annotations

import difflib
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from dynact4d.base.spec import one_of
from dynact4d.geometry.joints import JOINT_NAMES
from dynact4d.submission.protocols import Protocol, ProtocolName

FORMAT = 1

FlowFrame = Literal["camera", "first_camera", "camera_to_camera"]
Track = Literal["zero_shot", "trained", "oracle"]


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("holds a control character or a line break")
    return text


Label = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_printable)]


class MethodCard(BaseModel):
    """What a reader of a score needs to know about the method.

    Attributes:
        track: `trained` if it has seen this generator's output, `oracle` if it reads the truth.
        inputs: what it was given, such as `rgb`, `intrinsics` and `box`.
        shared_joints: for another skeleton, the SMPL joints that it has. Only those rows are read.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    method: Label
    flow_frame: FlowFrame
    track: Track = "zero_shot"
    inputs: tuple[Label, ...] = ("rgb",)
    shared_joints: tuple[Annotated[str, one_of("joint", JOINT_NAMES)], ...] | None = None

    @field_validator("shared_joints")
    @classmethod
    def _enough_joints(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names is None or set(names) == set(JOINT_NAMES):
            return None
        if len(set(names)) < 4 or not {"left_hip", "right_hip"} <= set(names):
            raise ValueError("needs at least four joints, with left_hip and right_hip, which define the root")
        return tuple(name for name in JOINT_NAMES if name in names)


class Header(MethodCard):
    """The whole of `submission.json`. Further keys, such as a paper's address, are ignored.

    Attributes:
        fingerprint: identifies the code and options behind `predict`, so that a resumed run mixes nothing.
    """

    format: int = Field(FORMAT, ge=1)
    protocol: ProtocolName = "full"
    stride: int = Field(1, ge=1)
    seconds_per_frame: float | None = Field(None, ge=0)
    fingerprint: Label | None = None

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            if isinstance(data.get("format"), int) and data["format"] > FORMAT:
                raise ValueError(
                    f"format {data['format']} is newer than this version reads: upgrade dynact4d"
                )
            for key in data.keys() - cls.model_fields.keys():
                for meant in difflib.get_close_matches(key.lower(), cls.model_fields.keys() - data, 1, 0.8):
                    raise ValueError(f"unknown key {key!r}; did you mean {meant!r}?")
        return data

    @classmethod
    def of(cls, card: MethodCard, protocol: Protocol, fingerprint: str | None = None) -> Header:
        return cls(**dict(card), protocol=protocol.name, stride=protocol.stride, fingerprint=fingerprint)

    @property
    def card(self) -> MethodCard:
        return MethodCard(**{name: getattr(self, name) for name in MethodCard.model_fields})

    @property
    def plays(self) -> Protocol:
        return Protocol(self.protocol, self.stride)
