"""Manifests of a user's own surface, which render in a moment."""

import sys

import numpy as np
import yaml
from scenes import QUAD_FACES, quad

from dynact4d.base.files import sha256

COMMAND = [sys.executable, "-m", "dynact4d"]
STEP = np.array([1 / 256, 1 / 512, 1 / 1024])


def camera(name="front", shift=0.0):
    pose = np.eye(4)
    pose[0, 3] = shift
    return {"id": name, "intrinsics": [50, 51, 32, 18], "camera_from_world": pose.tolist()}


def write_manifest(folder, takes=("a", "b"), frames=6, cameras=None, **settings):
    """A manifest of `takes`, each a quad that moves by STEP a frame, from its own NPZ file."""
    folder.mkdir(parents=True, exist_ok=True)
    for k, take in enumerate(takes):
        vertices = quad(-0.75, -0.5, 0.25, 0.25, 2 + k) + np.arange(frames)[:, None, None] * STEP
        np.savez(folder / f"{take}.npz", vertices=vertices, faces=QUAD_FACES)
    cameras = cameras or [camera(), camera("side", 0.2)]
    listed = [
        {"id": take, "surface": f"{take}.npz", "environment": "none", "cameras": cameras} for take in takes
    ]
    path = folder / "manifest.yaml"
    path.write_text(yaml.safe_dump({"name": "quads", "resolution": [64, 36], "takes": listed, **settings}))
    return path


def files_of(root):
    return {
        path.relative_to(root).as_posix(): path
        for path in root.rglob("*")
        if path.is_file() and ".locks" not in path.parts
    }


def checksums(root):
    return {name: sha256(path) for name, path in files_of(root).items()}


def stamps(root):
    return {name: path.stat().st_mtime_ns for name, path in files_of(root).items() if name != "dataset.json"}
