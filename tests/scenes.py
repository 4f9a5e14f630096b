"""Small scenes whose labels are known in closed form, written without any engine."""

import numpy as np

import dynact4d
from dynact4d.dataset.writer import DatasetWriter, TakeSettings
from dynact4d.geometry.camera import CameraPath, intrinsic_matrix, look_at
from dynact4d.geometry.mesh import Mesh, Topology
from dynact4d.geometry.propagate import propagate
from dynact4d.geometry.raster import rasterise

QUAD_FACES = np.array([[0, 1, 2], [0, 2, 3]], np.int32)


def quad(x0, y0, x1, y1, z):
    """The corners of a rectangle that faces a camera at the origin."""
    return np.array([[x0, y0, z], [x1, y0, z], [x1, y1, z], [x0, y1, z]], float)


def camera_path(width=32, height=24, intrinsics=None, poses=None):
    """By default the world is the camera's frame, and 1 m at a depth of 2 m spans 16 pixels."""
    K = intrinsic_matrix(*(intrinsics or (32, 32, width / 2, height / 2)))
    return CameraPath(K, np.reshape(np.eye(4) if poses is None else poses, (-1, 4, 4)), width, height)


def write_take(dataset, take_id, vertices, topology, cameras, *, joints=None, scenery=None, **settings):
    """Store a take of `vertices` (T, V, 3), painted with waves that move with the surface."""
    writer = dataset.take(take_id, TakeSettings(**{"fps": 60, **settings}))
    writer.write_surface(topology, zip(vertices, [None] * len(vertices) if joints is None else joints))
    writer.finish(cameras, scenery)
    waves = np.random.default_rng(0).normal(0, 14, (3, 3))
    for name, path in cameras.items():
        with writer.sequence(name) as out:
            for i, frame in enumerate(vertices):
                hits = rasterise(path.at(i), Mesh(frame, topology.faces), scenery)
                paint = 140 + 100 * np.sin(propagate(hits, topology.faces, vertices[0]) @ waves)
                out.add(hits.dense(paint.astype(np.uint8), 30))


def one_sequence(root, vertices, faces=QUAD_FACES, camera=None, **options):
    """Write a dataset whose only sequence is "take/cam", and open that."""
    dataset = DatasetWriter.open(root, name="scene", version="1", engine="native", sequences=["take/cam"])
    topology, cameras = Topology.unlabelled(np.asarray(faces)), {"cam": camera or camera_path()}
    write_take(dataset, "take", np.asarray(vertices, float), topology, cameras, **options)
    return dynact4d.load(root)["take/cam"]


def write_toy_dataset(root, *, frames=20, width=96, height=64):
    """Takes "slide" and "spin" of a labelled cube above a floor, from cameras "fixed" and "moving".

    In "slide" the cube moves by (0.02, 0.01, 0.005) m a frame. In "spin" it turns 0.05 rad a frame.
    """
    corners = np.array([[x, y, z] for x in (-0.4, 0.4) for y in (-0.4, 0.4) for z in (0.3, 1.3)])
    sides = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    faces = np.array(sides, np.int32)[:, QUAD_FACES].reshape(-1, 3)
    parts, coverings = np.arange(12, dtype=np.uint8) % 8 + 1, np.array([1, 4, 5], np.uint8).repeat(4)
    topology = Topology(faces, parts, coverings, faces)
    points = np.vstack([corners, np.random.default_rng(1).uniform(corners[0], corners[-1], (24, 3))])
    steps = np.arange(frames)
    cos, sin = np.cos(0.05 * steps)[:, None], np.sin(0.05 * steps)[:, None]
    x, y, z = points.T
    motions = {
        "slide": points + steps[:, None, None] * [0.02, 0.01, 0.005],
        "spin": np.stack([cos * x - sin * y, sin * x + cos * y, z + 0 * cos], -1),
    }
    intrinsics = (1.1 * width, 1.2 * width, 0.52 * width, 0.47 * height)
    poses = [look_at([2 + 0.03 * i, -3, 1.6 + 0.01 * i], [0, 0, 0.8], roll=0.01 * i) for i in steps]
    cameras = {
        "fixed": camera_path(width, height, intrinsics, look_at([-1.5, -3.5, 1.5], [0, 0, 0.8])),
        "moving": camera_path(width, height, intrinsics, poses),
    }
    names = [f"{take}/{camera}" for take in motions for camera in cameras]
    dataset = DatasetWriter.open(root, name="toy", version="1", engine="native", sequences=names)
    for take, moved in motions.items():
        attributes = {"character": "cube", "garment": "paint", "action": take, "environment": "floor"}
        floor = Mesh(quad(-5, -5, 5, 5, 0), QUAD_FACES)
        options = {"joints": moved[:, 8:], "scenery": floor, "attributes": attributes}
        write_take(dataset, take, moved[:, :8], topology, cameras, **options)
    return root
