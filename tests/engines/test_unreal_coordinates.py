import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dynact4d.engines.unreal.coordinates import (
    camera_from_world_to_poses,
    from_unreal,
    poses_to_camera_from_world,
)
from dynact4d.geometry.camera import Camera, intrinsic_matrix, look_at, rigidity_fault


def test_a_camera_pose_published_with_bedlam_projects_to_the_known_pixel():
    pose = [5.058579, -9.743741, 168.953232, 2.813995, -2.905068, 1.468127]
    focal = 36.905 * 1280 / 36
    (transform,) = poses_to_camera_from_world([pose], (0, 0, 0))
    camera = Camera(intrinsic_matrix(focal, focal, 640, 360), transform, 1280, 720)
    point = camera.to_camera(from_unreal([500, 50, 100]))
    assert focal == pytest.approx(1312.1778, abs=1e-4)
    np.testing.assert_allclose(point, [0.491325, 0.413488, 4.991665], atol=1e-6)
    np.testing.assert_allclose(camera.project(point), [769.1565, 468.6951], atol=1e-4)
    assert rigidity_fault(transform) is None


def test_any_camera_survives_the_round_trip_about_a_far_origin():
    rng = np.random.default_rng(0)
    transforms = np.tile(np.eye(4), (200, 1, 1))
    transforms[:, :3, :3] = Rotation.from_quat(rng.normal(size=(200, 4))).as_matrix()
    transforms[:, :3, 3] = rng.normal(0, 5, (200, 3))
    transforms[:2] = look_at([1, 2, 3], [1, 2, 0], roll=0.3), look_at([1, 2, 0], [1, 2, 3])
    origin = (-250_000, 4000, 130)
    poses = camera_from_world_to_poses(transforms, origin)
    np.testing.assert_allclose(poses_to_camera_from_world(poses, origin), transforms, atol=1e-7)


def test_an_orbit_has_no_jump_in_yaw():
    angles = np.linspace(0, 4 * np.pi, 100)
    orbit = np.array([look_at([4 * np.cos(angle), 4 * np.sin(angle), 2], [0, 0, 1]) for angle in angles])
    assert np.abs(np.diff(camera_from_world_to_poses(orbit, (0, 0, 0))[:, 3:], axis=0)).max() < 8
