"""A dressed person, from the manifest to the score."""

import subprocess
import sys

import imageio.v3 as iio
import numpy as np
import pytest

import dynact4d
from dynact4d.geometry.mesh import COVERINGS, PARTS

MANIFEST = """
resolution: [640, 360]
store: compact
takes:
  - id: twirl
    character: c01
    garment: long_dress
    action: dance_ballet
    environment: park
    seconds: 0.5
    cameras: {ring: 1, handheld: 1}
"""


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    """The take as video from two workers, and as PNG from one."""
    folder = tmp_path_factory.mktemp("person")
    (folder / "twirl.yaml").write_text(MANIFEST)
    for workers, rgb in enumerate(("png", "mp4"), 1):
        cli(
            "render",
            "--manifest",
            folder / "twirl.yaml",
            "--out",
            folder / rgb,
            "--rgb",
            rgb,
            "--workers",
            workers,
        )
    return folder


def test_cloth_is_the_same_bits_in_a_worker_as_in_this_process(folder):
    one, other = (dynact4d.load(folder / rgb)["twirl/cam1"] for rgb in ("png", "mp4"))
    assert one.take.record["files"] == other.take.record["files"]


@pytest.mark.parametrize("camera", ["cam0", "cam1"])
def test_video_keeps_35_db_on_the_subject_in_every_frame(folder, camera):
    exact, coded = (dynact4d.load(folder / rgb)[f"twirl/{camera}"] for rgb in ("png", "mp4"))
    for i in range(len(exact)):
        error = (exact.rgb(i).astype(float) - coded.rgb(i))[exact.mask(i)]
        assert 10 * np.log10(255**2 / (error**2).mean()) >= 35


def test_the_person_has_every_label_and_joints_inside_the_silhouette(folder):
    seq = dynact4d.load(folder / "mp4")["twirl/cam1"]
    mask = seq.mask(20)
    assert set(np.unique(seq.parts(20)[mask])) >= {
        PARTS.index(part) for part in ("head", "torso", "hand", "thigh", "foot")
    }
    assert {COVERINGS[k] for k in np.unique(seq.coverings(20)[mask])} >= {
        "skin",
        "hair",
        "shoes",
        "loose_cloth",
    }
    columns, rows = seq.camera(20).project(seq.joints(20)).astype(int).T
    assert mask[rows, columns].sum() >= 23


def test_labels_agree_with_an_independent_ray_caster(shared, folder):
    pytest.importorskip("embreex")
    checker = shared / "tools" / "check_ground_truth.py"
    subprocess.run([sys.executable, checker, folder / "mp4", "--stride", "-3"], check=True)


def test_the_demo_ends_with_a_table_and_a_picture(cli, tmp_path):
    output = cli("demo", "--out", tmp_path).output
    assert "nEPE" in output and "no motion" in output
    assert iio.imread(tmp_path / "demo.png").std() > 20
    assert len(list(tmp_path.rglob("flow+1/*.exr"))) == sum(
        len(seq) - 1 for seq in dynact4d.load(tmp_path).values()
    )
