"""Each loss on a case worked out by hand, for what its gradient reaches, and on degenerate input."""

import math
from dataclasses import asdict

import numpy as np
import pytest
import torch
from hflow_fixtures import CAMERA, STANDING
from scipy import ndimage
from scipy.spatial.transform import Rotation

from dynact4d.geometry import joints as smpl
from hflow import skeleton
from hflow.config import LossWeights
from hflow.losses import anchors, effort, motion
from hflow.losses.coupling import bone_motion, coupling_loss
from hflow.losses.objective import Targets, objective
from hflow.losses.silhouette import boundary_distance, silhouette_loss
from hflow.losses.support import distance_outside, fit_ground, support_loss
from hflow.model.camera import cell_centres
from hflow.model.records import Inputs, Outputs

SIDE = 48


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_skeleton_is_the_datasets():
    assert tuple(smpl.PARENTS) == skeleton.PARENTS
    swapped = [
        n.replace("left", "#").replace("right", "left").replace("#", "right") for n in smpl.JOINT_NAMES
    ]
    assert [smpl.JOINT_NAMES[joint] for joint in skeleton.MIRRORED] == swapped


def test_masses_follow_de_leva():
    masses = np.array(skeleton.joint_masses())
    assert masses.sum() == pytest.approx(1) and masses == pytest.approx(masses[list(skeleton.MIRRORED)])
    assert masses[4] == pytest.approx(0.1447 * 0.3854 + 0.0457 * (1 - 0.4438), rel=1e-3)  # thigh and shank


def test_boundary_distance_is_euclidean():
    mask = torch.zeros(30, 41, dtype=torch.bool)
    mask[9:20, 5:14] = mask[3, 33] = True
    boundary = ndimage.maximum_filter(mask.numpy(), 3) != ndimage.minimum_filter(mask.numpy(), 3)
    expected = np.minimum(ndimage.distance_transform_edt(~boundary), 7)
    np.testing.assert_allclose(boundary_distance(mask[None], 7)[0], expected, atol=1e-5)


def test_silhouette_charges_an_edge_by_its_distance():
    mask = (torch.arange(16) < 4).expand(1, 16, 16)
    flat, on_edge, astray = (
        torch.zeros(1, 16, 16, 3),
        mask.float(),
        (torch.arange(16) < 10).expand(1, 16, 16).float(),
    )
    assert silhouette_loss(on_edge, flat, mask, 32) == pytest.approx(0, abs=1e-6)
    # A unit step has gradient 1/2 in columns 9 and 10, which lie 5 and 6 from the boundary's column 4.
    assert silhouette_loss(astray, flat, mask, 32) == pytest.approx(0.5 * (5 + 6) / 16)
    assert silhouette_loss(astray, flat, mask, 3) == pytest.approx(0.5 * (3 + 3) / 16)
    assert silhouette_loss(on_edge, astray[..., None] * torch.tensor([3.0, 0, 4]), mask, 32) == pytest.approx(
        5 * 0.5 * 11 / 16
    )


def test_coupling_interpolates_the_bone_and_allows_a_margin():
    joint_motion = torch.zeros(1, 24, 3)
    joint_motion[0, 4, 0] = 0.4
    points = torch.tensor(
        [[[0.1, -0.8, -0.06], [9, 9, 9]]]
    )  # 6 cm before the thigh, a quarter of the way down
    moved, distance = bone_motion(points, STANDING[None], joint_motion)
    assert moved[0, 0].tolist() == pytest.approx([0.1, 0, 0], abs=1e-6) and distance[0, 0] == pytest.approx(
        0.06
    )
    mask = torch.tensor([[True, False]])
    loss = coupling_loss(points, torch.zeros(1, 2, 3), mask, STANDING[None], joint_motion)
    assert loss == pytest.approx(0.1 - (0.01 + 0.5 * 0.06), abs=1e-6)
    assert coupling_loss(points, moved + 0.02, mask, STANDING[None], joint_motion) == 0


def test_a_firm_tolerance_does_not_pay_for_leaving_the_bone():
    pushes = []
    for firm in (False, True):
        points = torch.tensor([[[0.1, -0.8, -0.06]]], requires_grad=True)
        flow = torch.ones(1, 1, 3, requires_grad=True)
        coupling_loss(
            points, flow, torch.ones(1, 1), STANDING[None], torch.zeros(1, 24, 3), firm=firm
        ).backward()
        pushes.append(0 if points.grad is None else points.grad[0, 0, 2].item())
    assert pushes == pytest.approx([0.5, 0])


@pytest.mark.parametrize(
    ("corners", "point", "expected"),
    [
        ([[0, 0], [2, 0], [2, 2], [0, 2], [1, 1]], [1, 0.5], 0),
        ([[0, 0], [2, 0], [2, 2], [0, 2], [1, 1]], [1, -0.3], 0.3),
        ([[0, 0], [2, 0], [2, 2], [0, 2], [1, 1]], [5, 6], 5),
        ([[0, 0], [2, 0]], [1, 0.7], 0.7),
        ([[1, 1], [1, 1]], [4, 5], 5),
        ([[1, 1]], [1, 1], 0),
    ],
)
def test_distance_outside_a_polygon_segment_or_point(corners, point, expected):
    lifted = [torch.nn.functional.pad(torch.tensor([x], dtype=torch.float), (0, 1)) for x in (point, corners)]
    assert distance_outside(*lifted, torch.tensor([[0.0, 0, 1]])).item() == pytest.approx(expected, abs=1e-6)


def test_ransac_ignores_outliers():
    points = torch.rand(1, 500, 3) * 4
    points[..., 1] = 1.5 + 0.2 * points[..., 2]
    points[0, :150, 1] -= 0.2 + torch.rand(150)
    normal, origin, found = fit_ground(points, torch.ones(1, 500, dtype=torch.bool))
    assert found and normal[0].tolist() == pytest.approx(np.array([0, -1, 0.2]) / math.sqrt(1.04), abs=1e-4)
    assert origin[0, 1] == pytest.approx(1.5 + 0.2 * origin[0, 2].item(), abs=1e-4)


def on_the_floor(lean=0.0, lift=0.0):
    """Someone 4 m away on a floor 1 m below the camera, whose trunk is `lean` beyond their toes."""
    joints = STANDING + torch.tensor([0, 1.0 - lift, 4 + lean])
    joints[[10, 11], 2] = 4
    joints[[7, 8], 1] -= 0.3  # On tiptoe, so that the polygon is the segment between the toes.
    rows = cell_centres(SIDE, joints.device)[:, 1].view(SIDE, SIDE)
    return joints, (1 / (rows - 0.5).clamp(min=0.1)), rows < 0.77


def test_support_is_the_overhang():
    toes = 2 * skeleton.joint_masses()[10]
    for lean, lift, expected in [(0, 0, 0), (0.3, 0, 0.3 * (1 - toes)), (0.3, 0.5, 0)]:
        scene = [x[None] for x in (*on_the_floor(lean, lift), CAMERA)]
        assert support_loss(*scene).item() == pytest.approx(expected, abs=1e-4)


def raised_arm(angle):
    joints = STANDING.clone()
    turn = torch.tensor(Rotation.from_rotvec([0, 0, -angle]).as_matrix(), dtype=torch.float)
    joints[[18, 20, 22]] = joints[16] + (joints[[18, 20, 22]] - joints[16]) @ turn.T
    return joints


@pytest.mark.parametrize("angle", [0, 0.7, 3.0, math.pi])
def test_kinematics_round_trip(angle):
    turn = torch.tensor(Rotation.from_rotvec(angle * np.array([0.6, 0.8, 0])).as_matrix(), dtype=torch.float)
    for pose in ((STANDING + 0.05 * torch.randn(24, 3)) @ turn.T + 2, raised_arm(angle), STANDING @ turn.T):
        angles = effort.inverse_kinematics(pose, STANDING)
        torch.testing.assert_close(effort.forward_kinematics(angles, STANDING), pose, atol=2e-4, rtol=0)
    assert angles.turns[0].norm() == pytest.approx(angle, abs=1e-3) and angles.turns[1:].abs().max() < 1e-3


def test_minimum_jerk_swings_an_arm_along_its_arc():
    path = effort.minimum_jerk_path(STANDING[None], raised_arm(1.5)[None], 5)[0]
    for pose, progress in zip(path, [0, 53 / 512, 0.5, 459 / 512, 1], strict=True):
        torch.testing.assert_close(pose, raised_arm(1.5 * progress), atol=1e-5, rtol=0)


def test_effort_charges_a_detour_but_not_the_ends():
    joints = STANDING.repeat(1, 8, 1, 1)
    joints[0, 3, 22, 2] += 0.29
    loss = effort.effort_loss(joints.requires_grad_())
    assert loss.item() == pytest.approx((0.29 - 0.05) / 24 / 8)
    loss.backward()
    assert joints.grad.abs().sum((0, 2, 3)).nonzero().flatten().tolist() == [3]


def test_effort_windows_fit_the_clip():
    for frames, longest in [(8, 8), (16, 16), (64, 32)]:
        lengths = {len(range(frames)[effort.random_window(frames)]) for _ in range(300)}
        assert lengths == set(range(8, longest + 1))


def test_distillation_has_margins_and_skips_the_unknown():
    teacher = torch.tensor([[4.05, 4.3], [3.5, torch.nan]])
    joints = torch.zeros(24, 3)
    joints[0], joints[1, 0] = torch.tensor([0.3, 0.4, 0]), 0.02
    loss = anchors.distillation_loss(torch.full((2, 2), 4.0), joints, teacher, torch.zeros(24, 3))
    assert loss == pytest.approx((0.2 + 0.4) / 3 + 0.47 / 24, abs=1e-6)


def test_camera_consistency_reads_intrinsics_alone():
    camera = CAMERA.repeat(1, 2, 1)
    camera[0, 1, 6:] += torch.tensor([5, 5, 5, 0.3, 0.4, 0, 0])
    assert anchors.camera_consistency_loss(camera) == pytest.approx(2 * 0.25 / 4)


def test_motion_terms_by_hand():
    joint_motion = torch.tensor([0.03, 0, 0]).expand(1, 24, 3)
    points = torch.tensor([[[0.1, -0.8, -0.15], [torch.nan] * 3]])
    loss = motion.teacher_skeleton_loss(torch.zeros(1, 2, 3), points, STANDING[None], joint_motion)
    assert loss == pytest.approx(0.03 / 0.05 / 2)
    change = torch.tensor([[0.01, torch.nan]])
    assert motion.depth_change_loss(torch.zeros(1, 2, 3), change, torch.tensor([[0.05]])) == pytest.approx(
        0.2
    )
    seen = torch.tensor([[[0.03, 0.04], [9, 9]]])
    assert motion.optical_flow_loss(
        0 * seen, seen, torch.tensor(3.0), torch.tensor([[0.5, 0]])
    ) == pytest.approx(0.05)


def batch(frames=8):
    joints, depth, mask = (x.expand(1, frames, *x.shape) for x in on_the_floor(lean=0.3, lift=0.02))
    fields = {
        "depth": depth,
        "flow": torch.randn(1, frames, SIDE, SIDE, 3),
        "mask_logits": mask * 2.0 - 1,
        "joints": joints + 0.1 * torch.randn(1, frames, 24, 3) * torch.tensor([1, 0.1, 1]),
        "camera": CAMERA + 0.01 * torch.randn(1, frames, 13),
    }
    inputs = Inputs(None, CAMERA.expand(1, frames, 13), torch.tensor([True]), None)
    return inputs, fields, Targets(depth + 1, 1 - mask.float(), joints + 1)


@pytest.mark.parametrize(
    ("term", "reached"),
    [
        ("silhouette", {"depth", "flow"}),
        ("skeleton", {"depth", "flow", "joints"}),
        ("support", {"depth", "joints"}),
        ("effort", {"joints"}),
        ("distillation", {"depth", "joints"}),
        ("camera", {"camera"}),
        ("mask", {"mask_logits"}),
        ("camera_anchor", {"camera"}),
    ],
)
def test_gradient_reaches_what_the_paper_says(term, reached):
    inputs, fields, targets = batch()
    fields = {name: value.clone().requires_grad_() for name, value in fields.items()}
    weights = LossWeights(**{name: float(name == term) for name in asdict(LossWeights())})
    total, terms = objective(inputs, Outputs(**fields), targets, weights)
    total.backward()
    assert list(terms) == [term]
    assert {name for name, x in fields.items() if x.grad is not None and x.grad.any()} == reached


@pytest.mark.parametrize("crop", [False, True])
@pytest.mark.parametrize("case", ["empty mask", "full mask", "collapsed", "no teacher", "constant"])
def test_degenerate_input_stays_finite(case, crop):
    inputs, fields, targets = batch()
    if crop:
        fields |= {"heatmaps": torch.zeros(1, 8, 24, 4, 4), "image_motion": torch.zeros(1, 8, SIDE, SIDE, 2)}
        targets = targets._replace(joint_motion=0 * targets.joints, tracks=torch.zeros(1, 8, SIDE, SIDE, 4))
    if case.endswith("mask"):
        fields["mask_logits"] = torch.full_like(fields["depth"], 9 if case == "full mask" else -9)
        targets = targets._replace(mask=fields["mask_logits"].sigmoid().round())
    elif case == "collapsed":
        fields["joints"] = 0 * fields["joints"]
    elif case == "constant":
        fields |= {"depth": torch.ones_like(fields["depth"]), "flow": 0 * fields["flow"]}
    else:
        unknown = {name: getattr(targets, name) * torch.nan for name in ("depth", "mask", "joints")}
        targets = targets._replace(**unknown, joint_motion=unknown["joints"])
    fields = {name: value.clone().requires_grad_() for name, value in fields.items()}
    total, _ = objective(inputs, Outputs(**fields), targets, LossWeights(*[1.0] * len(asdict(LossWeights()))))
    total.backward()
    assert total.isfinite() and all(x.grad is None or x.grad.isfinite().all() for x in fields.values())


def test_losses_never_read_a_value_back_from_the_device():
    """Tensors on the meta device have no values, so any `.item()` or boolean indexing would raise."""
    inputs, fields, targets = batch()
    inputs = Inputs(None, inputs.camera.to("meta"), inputs.camera_known.to("meta"), None)
    outputs = Outputs(**{name: value.to("meta") for name, value in fields.items()})
    total, terms = objective(inputs, outputs, Targets(*(x.to("meta") for x in targets[:3])), LossWeights())
    assert total.is_meta and len(terms) == 8
