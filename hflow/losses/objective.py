"""All the terms of a batch, by name."""

from collections.abc import Callable
from dataclasses import asdict
from typing import NamedTuple

import torch
from torch import Tensor

from hflow.config import LossWeights
from hflow.losses import anchors, motion
from hflow.losses.coupling import coupling_loss
from hflow.losses.effort import SHORTEST_WINDOW, effort_loss, random_window
from hflow.losses.silhouette import silhouette_loss
from hflow.losses.support import support_loss
from hflow.model.camera import extrinsics, intrinsics, point_map, to_world
from hflow.model.records import Inputs, Outputs

ARMS_REACH = 1.0  # metres; depth further than this from the subject's median is scenery under a loose mask
FLESH = 0.07  # metres by which the visible surface typically lies before the joints

Terms = dict[str, Callable[[], Tensor]]


class Targets(NamedTuple):
    """What the teachers and classical optical flow say of a batch; NaN where they say nothing.

    Attributes:
        depth: (B, T, G, G).
        mask: (B, T, G, G) in [0, 1].
        joints: (B, T, 24, 3).
        joint_motion: (B, T, 24, 3) to the next frame. This and the rest are for ``crop`` heads.
        tracks: (B, T, G, G, 4): optical flow in shares of the side, the trust in it, and the change of the
            teacher's depth along it.
    """

    depth: Tensor
    mask: Tensor
    joints: Tensor
    joint_motion: Tensor | None = None
    tracks: Tensor | None = None


def _frames(*tensors: Tensor) -> list[Tensor]:
    return [tensor.flatten(0, 1) for tensor in tensors]


def _paper_terms(inputs: Inputs, outputs: Outputs, targets: Targets) -> Terms:
    camera = torch.where(inputs.camera_known[:, None, None], inputs.camera, outputs.camera)
    mask, frames = outputs.mask_logits > 0, outputs.depth.shape[1]
    world = to_world(outputs.joints, camera)

    def skeleton() -> Tensor:
        joint_motion = world.diff(dim=1) @ extrinsics(camera[:, :-1])[0].mT
        fields = (
            point_map(outputs.depth, camera),
            outputs.flow.flatten(2, 3),
            mask.flatten(2),
            outputs.joints,
        )
        before_last = _frames(*(field[:, :-1] for field in fields), joint_motion)
        return coupling_loss(*before_last, firm=outputs.image_motion is not None)

    terms: Terms = {
        "silhouette": lambda: silhouette_loss(*_frames(outputs.depth, outputs.flow, mask)),  # type: ignore[arg-type]
        "support": lambda: support_loss(*_frames(outputs.joints, outputs.depth, mask, camera)),
        "distillation": lambda: anchors.distillation_loss(
            outputs.depth, outputs.joints, targets.depth, targets.joints
        ),
        "camera": lambda: anchors.camera_consistency_loss(outputs.camera),
        "mask": lambda: anchors.mask_loss(outputs.mask_logits, targets.mask),
        "camera_anchor": lambda: anchors.camera_anchor_loss(outputs.camera, inputs.camera),
    }
    if frames > 1:
        terms["skeleton"] = skeleton
    if frames >= SHORTEST_WINDOW:
        terms["effort"] = lambda: effort_loss(world[:, random_window(frames)])
    return terms


def _crop_terms(inputs: Inputs, outputs: Outputs, targets: Targets) -> Terms:
    """Terms that ``crop`` heads add, or change because their depth covers the subject alone."""
    assert outputs.heatmaps is not None and outputs.image_motion is not None
    assert targets.joint_motion is not None and targets.tracks is not None
    heatmaps, camera = outputs.heatmaps, inputs.camera
    subject = targets.depth.masked_fill(~(targets.mask > 0.5), torch.nan)
    distance = subject.flatten(2).nanmedian(-1).values[..., None, None]
    subject = subject.masked_fill((subject - distance).abs() > ARMS_REACH, torch.nan)
    taught = (outputs.depth, outputs.joints, subject, targets.joints)
    # Two teachers never agree on distance, so the surface is moved onto the skeleton.
    on_bones = subject * ((targets.joints[..., 2].mean(-1)[..., None, None] - FLESH) / distance).nan_to_num(
        1.0
    )
    joints, joint_motion, points = _frames(targets.joints, targets.joint_motion, point_map(on_bones, camera))
    flow, image_motion, tracks = _frames(
        *(x.flatten(2, 3) for x in (outputs.flow, outputs.image_motion, targets.tracks))
    )
    pace = motion.pace(joint_motion)
    metres = points[..., 2].nan_to_num() / intrinsics(camera).flatten(0, 1)[:, :1] / pace

    def support() -> Tensor:
        # The ground is the teacher's, brought to the scale at which the network sees the person.
        ground = (
            targets.depth * (outputs.joints[..., 2].mean(-1)[..., None, None].detach() - FLESH) / distance
        )
        return support_loss(*_frames(outputs.joints, ground, outputs.mask_logits > 0, camera))

    return {
        "support": support,
        "distillation": lambda: anchors.distillation_loss(*taught),
        "shape": lambda: anchors.shape_loss(*taught),
        "heatmaps": lambda: anchors.heatmap_loss(heatmaps, targets.joints, camera),
        "optical_flow": lambda: motion.optical_flow_loss(
            image_motion, tracks[..., :2], metres, tracks[..., 2]
        ),
        "depth_change": lambda: motion.depth_change_loss(flow, tracks[..., 3], pace),
        "teacher_skeleton": lambda: motion.teacher_skeleton_loss(flow, points, joints, joint_motion),
    }


def objective(
    inputs: Inputs, outputs: Outputs, targets: Targets, weights: LossWeights
) -> tuple[Tensor, dict[str, Tensor]]:
    """The weighted total, and each weighted term that fits the clips' length. Call it outside autocast."""
    terms = _paper_terms(inputs, outputs, targets)
    if outputs.image_motion is not None:
        terms |= _crop_terms(inputs, outputs, targets)
    weight = asdict(weights)
    values = {name: term() for name, term in terms.items() if weight[name]}
    return torch.stack([weight[name] * value for name, value in values.items()]).sum(), values
