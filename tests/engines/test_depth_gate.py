import imageio.v3 as iio
import numpy as np
import OpenEXR
import pytest
import trimesh

import dynact4d
from dynact4d.base.errors import InputError
from dynact4d.dataset.writer import DatasetWriter, TakeSettings
from dynact4d.engines.outside.footage import Footage
from dynact4d.engines.outside.gate import GateError, Limits
from dynact4d.engines.outside.ingest import ingest
from dynact4d.geometry.camera import Camera, CameraPath, intrinsic_matrix, look_at, pixel_centres
from dynact4d.geometry.mesh import COVERINGS, PARTS, Mesh, Topology
from dynact4d.geometry.raster import trace

FRAMES, SIZE = 5, (160, 120)
LIMITS = Limits(1.0, hidden=0.25, hidden_in={"head": 1.0}, see_through=0.1)
CAMERA = Camera(intrinsic_matrix(240, 240, 80, 60), look_at([1.5, -3.5, 1.5], [0, 0, 1], roll=0.1), *SIZE)
SPHERE = trimesh.creation.icosphere(2)
# The centre, radii, part and covering of each ellipsoid.
PIECES = {
    "head": ([0.1, 0, 1.65], [0.15, 0.15, 0.15], "head", "skin"),
    "torso": ([0.05, 0, 1.2], [0.3, 0.15, 0.35], "torso", "skin"),
    "arm": ([0.5, -0.1, 1.3], [0.25, 0.08, 0.08], "forearm", "skin"),
    "legs": ([0, 0, 0.5], [0.2, 0.12, 0.4], "thigh", "skin"),
    "skirt": ([0, 0, 0.6], [0.3, 0.25, 0.3], "thigh", "loose_cloth"),
    "hair": ([0.1, 0, 1.72], [0.17, 0.17, 0.14], "head", "hair"),
}
WORN = ("head", "torso", "arm", "legs", "skirt")


def figure(frame, names=WORN, speed=0.02, lag=()):
    times = [frame - (name in lag) for name in names]
    moved = [
        SPHERE.vertices * PIECES[n][1] + PIECES[n][0] + np.array([1, -1, 0]) * speed * t
        for n, t in zip(names, times)
    ]
    faces = [SPHERE.faces + k * len(SPHERE.vertices) for k in range(len(names))]
    return Mesh(np.vstack(moved), np.vstack(faces).astype(np.int32))


def drawn(mesh, camera=CAMERA):
    return np.nan_to_num(trace(camera, mesh)[1], nan=1e10)


def write_images(folder, depths, dtype=np.float32):
    folder.mkdir()
    for frame, depth in enumerate(depths):
        header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
        OpenEXR.File(header, {"R": np.ascontiguousarray(depth, dtype)}).write(
            str(folder / f"{frame:06d}.exr")
        )
        iio.imwrite(folder / f"{frame:06d}.png", np.full((*depth.shape, 3), (200, 100, frame), np.uint8))
    return folder


def run(tmp_path, engine, *, names=WORN, speed=0.02, change=lambda vertices: vertices, supersampling=1):
    """Record `names`, have the engine draw `engine(frame)`, and open the sequence if the gate keeps it."""
    dataset = DatasetWriter.open(
        tmp_path / "out", name="gate", version="1", engine="unreal", sequences=["t/c"]
    )
    writer = dataset.take("t", TakeSettings(60, rgb="png", store="full"))
    parts, coverings = (
        np.repeat([table.index(PIECES[name][k]) for name in names], len(SPHERE.faces))
        for k, table in ((2, PARTS), (3, COVERINGS))
    )
    frames = [(change(figure(frame, names, speed).vertices), None) for frame in range(FRAMES)]
    writer.write_surface(Topology(figure(0, names).faces, parts, coverings), frames)
    writer.finish({"c": CameraPath(CAMERA.K, CAMERA.camera_from_world[None], *SIZE)}, None)
    images = write_images(tmp_path / "images", map(engine, range(FRAMES)))
    try:
        ingest(writer, "c", Footage(images, images, SIZE, 1.0, supersampling), LIMITS, "test")
    except GateError:
        assert not writer.is_filmed("c")
        raise
    return dynact4d.load(tmp_path / "out")["t/c"]


def shifted(x, y):
    return Camera(intrinsic_matrix(240, 240, 80 + x, 60 + y), CAMERA.camera_from_world, *SIZE)


RAY_LENGTHS = np.linalg.norm(
    CAMERA.unproject(pixel_centres(*np.indices(SIZE[::-1])), np.ones(SIZE[::-1])), axis=-1
)
FAULTS = {
    "late": (lambda i: drawn(figure(i - 1)), {}, "one frame late"),
    "early": (lambda i: drawn(figure(i + 1)), {}, "one frame early"),
    "late by a millimetre": (lambda i: drawn(figure(i - 1, speed=5e-4)), {"speed": 5e-4}, "one frame late"),
    "one frame repeated": (lambda i: drawn(figure(i - (i == 3))), {}, "in frame 3.*one frame late"),
    "cloth alone late": (lambda i: drawn(figure(i, lag=["skirt"])), {}, "loose_cloth shows.*one frame late"),
    "half a pixel": (
        lambda i: drawn(figure(i), shifted(-0.5, -0.5)),
        {},
        r"half a pixel off \(x -0.5, y -0.5",
    ),
    "half a pixel in y": (
        lambda i: drawn(figure(i), shifted(0, 0.5)),
        {},
        r"half a pixel off \(x \+0, y \+0.5",
    ),
    "cloth not recorded": (
        lambda i: drawn(figure(i)),
        {"names": WORN[:4]},
        "of thigh is hidden.*cloth .* is missing",
    ),
    "cloth not drawn": (lambda i: drawn(figure(i, WORN[:4])), {}, "see-through.*did not draw"),
    "depth in centimetres": (lambda i: 100 * drawn(figure(i)), {}, "depth is in centimetres"),
    "surface in centimetres": (
        lambda i: drawn(figure(i)),
        {"change": lambda v: 100 * v},
        "surface is in centimetres",
    ),
    "mirrored image": (lambda i: drawn(figure(i))[:, ::-1], {}, "axis is mirrored"),
    "mirrored surface": (
        lambda i: drawn(figure(i)),
        {"change": lambda v: v * (-1, 1, 1)},
        "x axis is mirrored",
    ),
    "ray length": (lambda i: drawn(figure(i)) * RAY_LENGTHS, {}, "ray length"),
    "a fifth of a millimetre": (lambda i: drawn(figure(i)) + 2e-4, {}, "median_mm 0.2"),
    "one wrong frame": (lambda i: drawn(figure(i + 5 * (i == 2))), {}, "matches in frame 2"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_gate_names_each_planted_fault(tmp_path, fault):
    engine, options, message = FAULTS[fault]
    with pytest.raises(GateError, match=f"t/c: rejected by the depth gate: .*{message}"):
        run(tmp_path, engine, **options)


def test_a_tail_of_errors_fails_the_high_percentile_but_not_the_median(tmp_path):
    every_fifth_row = (np.arange(SIZE[1]) % 5 == 0)[:, None]
    with pytest.raises(GateError, match=r"p95_mm 0\.8"):
        run(tmp_path, lambda i: drawn(figure(i)) + 8e-4 * every_fifth_row)


@pytest.mark.parametrize("speed", [0, 0.02])
def test_a_faithful_engine_passes_whether_or_not_the_subject_moves(tmp_path, speed):
    figures = run(tmp_path, lambda i: drawn(figure(i, speed=speed)), speed=speed).notes["gate"]
    assert figures["median_mm"] < 0.002
    assert figures["hidden"] + figures["see_through"] < 0.001
    assert set(figures["parts"]) == {"head", "torso", "forearm", "thigh", "loose_cloth"}


def test_hair_leaves_the_mask_and_its_share_is_recorded(tmp_path):
    sequence = run(tmp_path, lambda i: drawn(figure(i, (*WORN, "hair"))))
    triangle, depth = trace(CAMERA, figure(2, (*WORN, "hair")))
    hair = triangle >= len(figure(2).faces)
    assert (sequence.mask(2) != (triangle >= 0) & ~hair).sum() <= 2
    np.testing.assert_allclose(sequence.depth(2)[hair], depth[hair], atol=1e-3)
    assert np.isnan(sequence.depth(2)[triangle < 0]).all()
    parts = sequence.notes["gate"]["parts"]
    bald, haired = (
        np.array([trace(CAMERA, figure(i, n))[0] for i in range(FRAMES)]) for n in (WORN, (*WORN, "hair"))
    )
    head = (bald >= 0) & (bald < len(SPHERE.faces))
    assert parts["head"]["hidden"] == pytest.approx(np.mean(haired[head] != bald[head]), abs=0.02)
    assert parts["thigh"]["hidden"] == 0


def test_supersampled_depth_is_that_of_the_middle_pixel(tmp_path):
    sequence = run(tmp_path, lambda i: drawn(figure(i), CAMERA.scaled(3)), supersampling=3)
    assert sequence.notes["gate"]["median_mm"] < 0.002
    assert (sequence.rgb(3) == (200, 100, 3)).all()


def test_images_that_cannot_be_trusted_are_refused(tmp_path):
    half = write_images(tmp_path / "half é", [np.ones(SIZE[::-1])], np.float16)
    with pytest.raises(InputError, match="must be 32-bit"):
        Footage(half, half, SIZE).depth(0)
    with pytest.raises(InputError, match="expected 16x12, found 160x120"):
        Footage(half, half, (16, 12)).rgb(0)
    with pytest.raises(InputError, match=r"000001\.png: the engine did not write.*holds 000000\.exr"):
        Footage(half, half, SIZE).rgb(1)
    (half / "000000.png").write_bytes(b"\x89PNG")
    with pytest.raises(InputError, match="unreadable"):
        Footage(half, half, SIZE).rgb(0)
