"""Time `seq.gbuffer` and `seq.flow` on a compact 1080p dataset beside embreex, on one core.

Usage: python benchmarks/label_speed.py
"""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from threadpoolctl import threadpool_limits

import dynact4d
from dynact4d.base.arrays import Array
from dynact4d.dataset.sequence import Sequence
from dynact4d.geometry.camera import pixel_centres
from dynact4d.manifest.load import load_manifest
from dynact4d.pipeline.render import render

MANIFEST = """
store: compact
takes:
  - id: gestures
    character: c08
    garment: suit
    action: idle_gesture
    environment: room
    seconds: 2
    cameras: {ring: 4}
"""


def embree_gbuffer(seq: Sequence, i: int, vertices: Array) -> tuple[Array, Array]:
    """Build a scene of the subject, and cast the pixels of its box."""
    camera = seq.camera(i)
    points = camera.to_camera(vertices)
    scene = EmbreeScene()
    TriangleMesh(scene, points.astype(np.float32), np.array(seq.faces))
    image = camera.project(points)
    (x0, y0), (x1, y1) = np.floor(image.min(0)).astype(int), np.ceil(image.max(0)).astype(int)
    centres = pixel_centres(*np.mgrid[y0:y1, x0:x1]).reshape(-1, 2)
    rays = camera.unproject(centres, np.ones(len(centres))).astype(np.float32)
    hits = scene.run(np.zeros_like(rays), rays, output=1)
    ids = np.full((seq.height, seq.width), -1, np.int32)
    weights = np.zeros((seq.height, seq.width, 3), np.float32)
    ids[y0:y1, x0:x1] = hits["primID"].reshape(y1 - y0, -1)
    weights[y0:y1, x0:x1] = np.stack([1 - hits["u"] - hits["v"], hits["u"], hits["v"]], -1).reshape(
        y1 - y0, -1, 3
    )
    return ids, weights


def embree_flow(seq: Sequence, i: int, vertices: Array, later: Array) -> Array:
    ids, weights = embree_gbuffer(seq, i, vertices)
    moved = ((later - vertices) @ seq.camera(i).camera_from_world[:3, :3].T).astype(np.float32)
    flow, mask = np.zeros_like(weights), ids >= 0
    flow[mask] = np.einsum("nk,nkc->nc", weights[mask], moved[seq.faces[ids[mask]]])
    return flow


def milliseconds(call: Callable[[int], object], frames: int) -> float:
    """Mean CPU time of a call over a sequence's frames, after one to warm up."""
    call(frames - 1)
    start = time.process_time()
    for i in range(frames):
        call(i)
    return 1000 * (time.process_time() - start) / frames


def measure(seq: Sequence) -> list[float]:
    """Our times include reading the surface and the scenery's occlusion. The peer is spared both."""
    frames = len(seq) - 1
    surface = [seq.vertices(i) for i in range(len(seq))]
    agree = np.linalg.norm(embree_flow(seq, 5, *surface[5:7]) - seq.flow(5), axis=-1)[seq.mask(5)] < 1e-5
    assert agree.mean() > 0.999, "the peer computes something else"
    return [
        np.mean([len(seq.pixels(i)) for i in range(0, frames, 10)]),
        milliseconds(seq.gbuffer, frames),
        milliseconds(lambda i: embree_gbuffer(seq, i, surface[i]), frames),
        milliseconds(seq.flow, frames),
        milliseconds(lambda i: embree_flow(seq, i, surface[i], surface[i + 1]), frames),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "speed.yaml").write_text(MANIFEST)
        render(load_manifest(folder / "speed.yaml"), folder / "out")
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        sequences = list(dynact4d.load(folder / "out").values())
        with threadpool_limits(1):
            pixels, *times = np.mean([measure(seq) for seq in sequences], 0)
        print(f"{len(sequences[0].vertices(0)):,} vertices on {pixels:,.0f} pixels at 1920x1080")
    for name, (ours, peer) in zip(("seq.gbuffer", "seq.flow"), np.reshape(times, (2, 2))):
        print(f"{name:12} {ours:5.2f} ms   embreex {peer:5.1f} ms   {peer / ours:4.1f}x")


if __name__ == "__main__":
    main()
