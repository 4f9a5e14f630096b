"""Centre-of-mass support (equations 7 and 8): the body's weight lies over what touches the ground."""

import torch
from torch import Tensor
from torch.nn import functional

from hflow.losses.reduce import weighted_mean
from hflow.model.camera import point_map, project
from hflow.skeleton import END_EFFECTORS, joint_masses

CONTACT_SIGMA = 0.05  # metres
RANSAC_POINTS, RANSAC_PLANES = 192, 32
RANSAC_TOLERANCE = 0.03  # metres
STEEPEST_GROUND = 0.3  # least cosine between the ground's normal and the image's vertical
FEWEST_GROUND_CELLS = 8


def fit_ground(points: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """RANSAC, then least squares on the inliers, through which the gradient reaches the points.

    Args:
        points: (N, P, 3) in camera axes.
        candidates: (N, P) bool, the points that may be ground.

    Returns:
        The upward unit normal (N, 3), a point on the plane (N, 3), and whether one was found (N,).
    """
    chosen = torch.multinomial(candidates.float() + 1e-12, RANSAC_POINTS, replacement=True)
    sample = points.gather(1, chosen[..., None].expand(-1, -1, 3))
    with torch.no_grad():
        first, second, third = sample[:, : 3 * RANSAC_PLANES].chunk(3, 1)
        normals = functional.normalize(torch.linalg.cross(second - first, third - first), dim=-1)
        heights = normals @ sample.mT - (normals * first).sum(-1, keepdim=True)
        agree = (heights.abs() < RANSAC_TOLERANCE) & (normals[..., 1:2].abs() > STEEPEST_GROUND)
        votes, best = agree.sum(-1).max(-1)
        inliers = agree.take_along_dim(best[:, None, None], 1).mT
    centre = weighted_mean(sample, inliers, 1)
    x, y, z = ((sample - centre[:, None]) * inliers).unbind(-1)
    xx, zz, xz = x.square().sum(1) + 1e-6, z.square().sum(1) + 1e-6, (x * z).sum(1)
    xy, zy = (x * y).sum(1), (z * y).sum(1)
    # Cramer's rule for y = a x + b z, scaled by the determinant. A camera's y points down.
    up = torch.stack([xy * zz - zy * xz, xz.square() - xx * zz, zy * xx - xy * xz], -1)
    found = (candidates.sum(1) >= FEWEST_GROUND_CELLS) & (votes >= RANSAC_POINTS // 4)
    return functional.normalize(up, dim=-1, eps=1e-6), centre, found


def distance_outside(point: Tensor, corners: Tensor, normal: Tensor) -> Tensor:
    """How far (N,) a point (N, 3) lies outside the convex hull of corners (N, K, 3), all in one plane.

    That is the widest gap along any direction. The widest is normal to an edge or points away from a corner,
    so no hull is built, and a hull that is a segment or a point needs no special case.
    """
    offsets = point[:, None] - corners
    with torch.no_grad():
        edges = (corners[:, :, None] - corners[:, None]).flatten(1, 2)
        directions = torch.cat([offsets, torch.linalg.cross(edges, normal[:, None].expand_as(edges))], 1)
        directions = functional.normalize(directions, dim=-1, eps=1e-6)
    return (directions @ offsets.mT).amin(-1).amax(-1).relu()


def support_loss(joints: Tensor, depth: Tensor, mask: Tensor, camera: Tensor) -> Tensor:
    """The loss for joints (N, 24, 3), depth (N, G, G; NaN if unknown), a boolean mask and cameras (N, 13).

    A corner of the polygon is drawn in towards the centre of contact as its own contact weakens. A frame
    counts by its firmest contact, so a body in flight, or one with no ground in view, costs nothing.
    """
    rows = torch.arange(mask.shape[1], device=mask.device)
    below = rows > (mask.any(2) * rows).amax(1, keepdim=True)
    candidates = (below[..., None] & depth.isfinite()).flatten(1)
    normal, origin, found = fit_ground(point_map(depth.nan_to_num(), camera), candidates)

    heights = ((joints - origin[:, None]) * normal[:, None]).sum(-1, keepdim=True)
    grounded = joints - heights * normal[:, None]
    centre_of_mass = sum(mass * grounded[:, joint] for joint, mass in enumerate(joint_masses()))
    ends, corners, lift = (
        torch.stack([x[:, joint] for joint in END_EFFECTORS], 1) for x in (joints, grounded, heights)
    )
    seen = 2 * project(ends.detach(), camera.detach())[:, None] - 1
    on_body = functional.grid_sample(mask[:, None].float(), seen, align_corners=False)[:, 0].mT > 0
    contact = (-(lift / CONTACT_SIGMA).square()).exp() * on_body
    firmest = contact.amax(1, keepdim=True)
    middle = weighted_mean(corners, contact, 1)[:, None]
    corners = middle + contact / firmest.clamp(min=1e-4) * (corners - middle)
    outside = distance_outside(torch.as_tensor(centre_of_mass), corners, normal)
    return (outside * firmest.detach().flatten() * found).mean()
