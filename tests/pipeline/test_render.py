import json
import os
import subprocess
import sys

import numpy as np
import pytest
from projects import STEP, camera, checksums, files_of, stamps, write_manifest

import dynact4d
from dynact4d.dataset.exr import read_exr


@pytest.fixture
def render(cli, tmp_path):
    def run(manifest, *flags, out="out", code=0):
        return cli(
            "render", "--manifest", manifest, "--out", tmp_path / out, "--workers", 1, *flags, code=code
        )

    return run


def labels(root):
    return [
        array.tobytes()
        for seq in dynact4d.load(root).values()
        for array in (*seq.gbuffer(2), seq.flow(2), seq.flow(2, -2), seq.depth(2), seq.mask(2), seq.rgb(2))
    ]


def test_both_stores_give_the_same_bits_before_and_after_build_flow(cli, render, tmp_path):
    manifest = write_manifest(tmp_path)
    for store in ("full", "compact"):
        render(manifest, "--store", store, out=store)
    assert len(list((tmp_path / "full").rglob("*.exr"))) == 24 and not list(
        (tmp_path / "compact").rglob("*.exr")
    )
    expected = labels(tmp_path / "full")
    assert labels(tmp_path / "compact") == expected
    for store in ("full", "compact"):
        cli("build-flow", tmp_path / store, "--workers", 1)
        assert labels(tmp_path / store) == expected
    render(manifest, "--store", "full", out="compact")
    assert checksums(tmp_path / "compact") == checksums(tmp_path / "full")


def test_label_files_hold_the_readers_values(cli, render, tmp_path):
    render(write_manifest(tmp_path))
    cli("build-flow", tmp_path / "out", "--stride", -2, "--workers", 1)
    seq = dynact4d.load(tmp_path / "out")["b/side"]
    ids, weights = seq.gbuffer(3)
    expected = {
        "gbuffer": ("RGB", np.dstack([weights[..., 1:], ids + 1])),
        "flow-2": ("RGB", seq.flow(3, -2)),
        "depth": ("Z", seq.depth(3)),
    }
    for folder, (names, image) in expected.items():
        channels, box = read_exr(seq.folder / folder / "000003.exr")
        np.testing.assert_array_equal(
            np.dstack([channels[name] for name in names]), np.atleast_3d(image)[box.slices]
        )
        assert seq.mask(3)[box.slices].sum() == seq.mask(3).sum() > 0
    assert sorted(path.stem for path in (seq.folder / "flow-2").glob("*.exr")) == [
        f"00000{i}" for i in range(2, 6)
    ]


def test_every_output_opens_with_no_environment_variables(cli, render, tmp_path):
    render(write_manifest(tmp_path, takes=["a"]))
    cli("build-flow", tmp_path / "out", "--workers", 1)
    script = """
import pathlib, sys, OpenEXR, dynact4d
for path in pathlib.Path(sys.argv[1]).rglob("*.exr"):
    assert OpenEXR.File(str(path)).channels()
seq = dynact4d.load(sys.argv[1])["a/front"]
flow = OpenEXR.File(str(seq.folder / "flow+1/000000.exr")).channels()["RGB"].pixels
print([flow[2, 2].tolist(), seq.flow(0)[seq.mask(0)][0].tolist(), int(seq.rgb(0).any())])
"""
    bare = {key: value for key, value in os.environ.items() if key == "SYSTEMROOT"}
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "out"], env=bare)
    assert json.loads(output) == [STEP.tolist(), STEP.tolist(), 1]


def test_eval_of_no_motion_gives_the_true_speed(cli, render, tmp_path):
    render(write_manifest(tmp_path))
    cli("eval", tmp_path / "out", "--method", "zero", "--workers", 1, "--json", tmp_path / "score.json")
    flow = json.loads((tmp_path / "score.json").read_text())["flow"]
    assert flow["epe_mm"] == pytest.approx(1000 * np.linalg.norm(STEP)) and flow["nepe"] == pytest.approx(1)


def test_a_second_run_writes_nothing_even_if_the_manifest_has_moved(render, tmp_path):
    render(write_manifest(tmp_path / "here"))
    before = stamps(tmp_path / "out")
    render(write_manifest(tmp_path / "over thére"))
    assert stamps(tmp_path / "out") == before


def test_a_change_needs_overwrite_and_redoes_only_what_changed(render, tmp_path):
    render(write_manifest(tmp_path))
    before = stamps(tmp_path / "out")
    changed = write_manifest(tmp_path, takes=("a", "b", "c"), cameras=[camera(), camera("side", 0.3)])
    assert "--overwrite" in render(changed, code=1).output
    assert stamps(tmp_path / "out") == before
    render(changed, "--overwrite")
    after = stamps(tmp_path / "out")
    assert all((after[name] == stamp) == ("/front/" in name) for name, stamp in before.items())
    render(changed, out="clean")
    assert checksums(tmp_path / "out") == checksums(tmp_path / "clean")


def test_a_changed_input_file_counts_as_a_change(render, tmp_path):
    manifest = write_manifest(tmp_path)
    render(manifest)
    (tmp_path / "b.npz").write_bytes((tmp_path / "a.npz").read_bytes())
    assert "rendered: b. " in render(manifest, code=1).output


def test_a_new_take_is_added_without_overwrite(render, tmp_path):
    render(write_manifest(tmp_path))
    before = stamps(tmp_path / "out")
    render(write_manifest(tmp_path, takes=("a", "b", "c")))
    assert before.items() <= stamps(tmp_path / "out").items() and len(dynact4d.load(tmp_path / "out")) == 6


def test_another_datasets_folder_is_refused(render, tmp_path):
    render(write_manifest(tmp_path))
    assert (
        "holds quads version 1" in render(write_manifest(tmp_path, takes=["z"], name="other"), code=1).output
    )
    assert len(dynact4d.load(tmp_path / "out")) == 4


def test_a_failed_take_does_not_stop_the_others(render, tmp_path):
    manifest = write_manifest(tmp_path)
    arrays = dict(np.load(tmp_path / "a.npz"))
    arrays["vertices"][4, 0] = np.nan
    np.savez(tmp_path / "a.npz", **arrays)
    assert "a.npz: vertices of frame 4 are not all finite" in render(manifest, code=1).output
    assert list(dynact4d.load(tmp_path / "out")) == ["b/front", "b/side"]


def test_shards_and_only_add_up_to_the_whole(render, tmp_path):
    manifest = write_manifest(tmp_path, takes=("a", "b", "c"))
    render(manifest, out="whole")
    render(manifest, "--only", "c/side")
    assert list(dynact4d.load(tmp_path / "out")) == ["c/side"]
    for shard in ("1/2", "0/2"):
        render(manifest, "--shard", shard)
    assert checksums(tmp_path / "out") == checksums(tmp_path / "whole")


def test_a_dry_run_counts_the_benchmark_and_writes_nothing(render, tmp_path):
    render("dynact4d", "--dry-run", "--json", tmp_path / "plan.json")
    plan = json.loads((tmp_path / "plan.json").read_text())
    assert (plan["sequences"], plan["frames"]) == (800, 720_000) and plan["bytes"] < 60e9
    assert list(files_of(tmp_path)) == ["plan.json"]


@pytest.mark.parametrize("store", ["full", "compact"])
@pytest.mark.parametrize("subject", ["person", "surface"])
def test_a_dry_run_estimates_disk_to_within_30_percent(render, tmp_path, store, subject):
    manifest = write_manifest(tmp_path, takes=["a"], frames=70)
    if subject == "person":
        take = "{id: a, character: c03, garment: tutu, action: run, seconds: 0.7, cameras: {ring: 1}}"
        manifest.write_text(f"{{resolution: 480x270, takes: [{take}]}}")
    render(manifest, "--store", store, "--dry-run", "--json", tmp_path / "plan.json")
    render(manifest, "--store", store)
    size = sum(path.stat().st_size for path in files_of(tmp_path / "out").values())
    assert json.loads((tmp_path / "plan.json").read_text())["bytes"] == pytest.approx(size, rel=0.3)


def test_a_run_that_cannot_fit_is_refused_at_the_start(render, tmp_path):
    take = "{id: a, character: c01, garment: robe, action: walk, seconds: 3000, cameras: {ring: 256}}"
    (tmp_path / "huge.yaml").write_text(f"{{resolution: 16384x16384, takes: [{take}]}}")
    assert "is free" in render(tmp_path / "huge.yaml", code=1).output
    assert not (tmp_path / "out").exists()
