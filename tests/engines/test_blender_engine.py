"""Cycles for real, wherever DYNACT4D_BLENDER names it."""

import os
import shlex
import sys

import cv2
import numpy as np
import pytest
import trimesh
import yaml

import dynact4d
from dynact4d.base.errors import InputError
from dynact4d.engines.blender.cycles import CyclesFootage, path_trace
from dynact4d.engines.blender.program import blender_command
from dynact4d.engines.native.environments import build_environment
from dynact4d.geometry.camera import look_at
from dynact4d.manifest.schema import EnvironmentSpec

needs_blender = pytest.mark.skipif(
    not os.environ.get("DYNACT4D_BLENDER"), reason="DYNACT4D_BLENDER is not set"
)


def write_manifest(folder, take):
    content = {"resolution": [160, 120], "rgb": "png", "takes": [{"id": "take", **take}]}
    (folder / "manifest.yaml").write_text(yaml.safe_dump(content))
    return folder / "manifest.yaml"


def render(cli, manifest, engine):
    cli(
        "render",
        "--manifest",
        manifest,
        "--engine",
        engine,
        "--out",
        manifest.parent / engine,
        "--workers",
        1,
    )
    return dynact4d.load(manifest.parent / engine)


def share_of_flow_within(limit, seq, folder, frame):
    """The share of the subject's interior pixels where Cycles' vector pass is within `limit` px of ours."""
    footage = CyclesFootage(folder, folder, (seq.width, seq.height))
    interior = cv2.erode(seq.mask(frame).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    ours, theirs = seq.optical_flow(frame)[interior], footage.optical_flow(frame)[interior]
    assert len(ours) > 500 and np.linalg.norm(ours, axis=1).mean() > 5 * limit
    errors = np.linalg.norm(ours - theirs, axis=1)
    print(f"frame {frame}: flow differs by {np.percentile(errors, 99):.5f} px at the 99th percentile")
    return np.mean(errors <= limit)


@needs_blender
def test_a_dressed_person_passes_the_gate_and_moves_as_cycles_says(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("DYNACT4D_BLENDER_SAMPLES", "4")
    person = {"character": "c01", "garment": "long_dress", "action": "run", "environment": "room"}
    manifest = write_manifest(tmp_path, {**person, "seconds": 0.05, "cameras": {"orbit": 1}})
    seq, native = (render(cli, manifest, engine)["take/cam0"] for engine in ("blender", "native"))
    assert seq.notes["gate"]["median_mm"] < 0.01
    print(f"depth differs by {seq.notes['gate']['median_mm']:.5f} mm at the median")
    assert "Cycles" in seq.notes["renderer"]
    np.testing.assert_array_equal(seq.vertices(2), native.vertices(2))
    assert (seq.mask(1) != native.mask(1)).sum() <= 3
    blurred = [cv2.blur(one.rgb(1).astype(np.float32), (5, 5)) for one in (seq, native)]
    assert np.abs(blurred[0] - blurred[1]).mean() < 25, "the same scene in the same light"
    scene = seq.take.cameras["cam0"], None, build_environment(EnvironmentSpec(name="none"))
    path_trace(tmp_path / "vectors", seq.take, *scene, samples=1, vectors=True)
    assert min(share_of_flow_within(0.05, seq, tmp_path / "vectors", frame) for frame in (0, 1)) >= 0.99


@needs_blender
@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for the executable is a shell script")
def test_a_bare_surface_from_an_unusual_camera_through_a_blender_executable(tmp_path, cli, monkeypatch):
    if "-P" in blender_command():
        flags, python = "--background --factory-startup --python", shlex.quote(blender_command()[0])
        script = f'[ "$1 $2 $3" = "{flags}" ] && exec {python} -P "$4"'
        (tmp_path / "blender-5").write_text(f"#!/bin/sh\n{script}")
        (tmp_path / "blender-5").chmod(0o755)
        monkeypatch.setenv("DYNACT4D_BLENDER", str(tmp_path / "blender-5"))
    monkeypatch.setenv("DYNACT4D_BLENDER_SAMPLES", "1")
    ball = trimesh.creation.icosphere(2, 0.6)
    np.savez(
        tmp_path / "ball é.npz",
        vertices=[ball.vertices * (1, 1 + k / 9, 1) + k / 50 for k in range(3)],
        faces=ball.faces,
    )
    pose = look_at([1, -3, 1], [0, 0, 0], roll=0.5).tolist()
    cameras = [
        {"id": name, "intrinsics": intrinsics, "camera_from_world": pose}
        for name, intrinsics in {"wide": [190, 150, 70.3, 66], "tall": [150, 190, 90, 51.7]}.items()
    ]
    manifest = write_manifest(tmp_path, {"surface": "ball é.npz", "environment": "none", "cameras": cameras})
    for seq in render(cli, manifest, "blender").values():
        assert seq.notes["gate"]["median_mm"] < 0.01
        assert seq.rgb(0)[seq.mask(0)].std(axis=0).min() > 20, "a pattern that a method can track"
        assert np.isnan(seq.depth(0)[0, 0])


def test_a_missing_blender_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("DYNACT4D_BLENDER", str(tmp_path / "nowhere"))
    with pytest.raises(InputError, match=r"DYNACT4D_BLENDER: .*nowhere: no such program"):
        blender_command()
