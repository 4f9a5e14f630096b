import json
import shutil

import numpy as np
import pytest
from projects import checksums

import dynact4d
from dynact4d.dataset import caches
from dynact4d.dataset.pixels import SubjectPixels
from dynact4d.pipeline import verify as verifying


@pytest.fixture
def root(toy_dataset, tmp_path, cli):
    copy = shutil.copytree(toy_dataset, tmp_path / "toy")
    cli("build-flow", copy, "--only", "slide", "--workers", 1)
    return copy


def test_verify_names_every_missing_truncated_and_altered_file(cli, root):
    assert "4 sequences are intact" in cli("verify", root, "--workers", 1).output
    damage = {
        "takes/spin/surface/000016.zst": ("missing", None),
        "takes/spin/sequences/fixed/rgb.mp4": ("truncated", lambda data: data[:-9]),
        "takes/spin/sequences/moving/sequence.json": (
            "altered",
            lambda data: data.replace(b'"notes": {}', b'"notes": 1'),
        ),
        "takes/slide/sequences/fixed/flow+1/000003.exr": ("altered", lambda data: data[::-1]),
        "takes/slide/sequences/moving/sequence.json": ("missing", None),
    }
    for name, (_, change) in damage.items():
        (root / name).write_bytes(change((root / name).read_bytes())) if change else (root / name).unlink()
    output = cli("verify", root, "--workers", 1, code=1).output
    assert (
        all(f"{root / name}: {word}" in output for name, (word, _) in damage.items())
        and "5 problems" in output
    )


def test_verify_catches_flow_files_that_were_written_wrong(cli, root, monkeypatch):
    seq, flow = dynact4d.load(root)["spin/fixed"], SubjectPixels.flow
    with monkeypatch.context() as patch:
        patch.setattr(SubjectPixels, "flow", lambda self, stride: 1.01 * flow(self, stride))
        caches.write_caches(seq, [caches.flow_cache(seq, 1)], lambda frames: None)
    assert "000009.exr: flow is off by over 0.01 mm" in cli("verify", root, "--workers", 1, code=1).output


def test_verify_compares_takes_with_the_shipped_statistics(root, tmp_path, monkeypatch):
    takes = {
        take: dynact4d.load(root)[f"{take}/fixed"].take.record["statistics"] for take in ("slide", "spin")
    }
    assert takes["slide"]["step_mm"] == pytest.approx(np.linalg.norm([20, 10, 5]), abs=1e-3)
    takes["spin"]["step_mm"] *= 1.05
    (tmp_path / "toy.statistics.json").write_text(json.dumps({"version": "1", "takes": takes}))
    monkeypatch.setattr(verifying, "shipped", lambda name: tmp_path)
    verdict = verifying.verify(root, execution=verifying.Execution(1))
    assert verdict.compared == 2 and [text[:41] for text in verdict.problems] == [
        "spin: differs from the benchmark: step_mm"
    ]


def test_a_pack_is_compact_checksummed_and_scores_as_its_source(cli, root, tmp_path):
    out = tmp_path / "pack"
    for _ in range(2):
        cli("pack", root, "--out", out, "--workers", 1)
    listed = dict(line.split("  ")[::-1] for line in (out / "SHA256SUMS").read_text().splitlines())
    assert listed == {name: digest for name, digest in checksums(out).items() if name != "SHA256SUMS"}
    assert not list(out.rglob("*.exr")) and "| Frames | 80 |" in (out / "README.md").read_text()
    cli("verify", out, "--workers", 1)
    for folder in (root, out):
        cli("eval", folder, "--method", "zero", "--workers", 1, "--json", f"{folder}.json")
    assert (
        json.loads((tmp_path / "toy.json").read_text())["flow"]
        == json.loads((tmp_path / "pack.json").read_text())["flow"]
    )
    assert dynact4d.load(out).content_hash() == dynact4d.load(root).content_hash()


def test_a_pack_without_labels_holds_only_rgb_and_cameras(cli, root, tmp_path):
    cli("pack", root, "--out", tmp_path / "hidden", "--no-labels", "--workers", 1)
    names = {name.rpartition("/")[2] for name in checksums(tmp_path / "hidden/takes")}
    assert names == {"take.json", "cameras.npz", "sequence.json", "rgb.mp4"}
    assert "step_mm" not in (tmp_path / "hidden/takes/spin/take.json").read_text()
    cli("verify", tmp_path / "hidden", "--workers", 1)
    seq = dynact4d.load(tmp_path / "hidden")["spin/moving"]
    np.testing.assert_array_equal(seq.rgb(3), dynact4d.load(root)["spin/moving"].rgb(3))
    with pytest.raises(dynact4d.InputError, match="without labels"):
        seq.flow(0)


def test_pack_refuses_a_used_folder_and_a_damaged_source(cli, root, tmp_path):
    assert "is not empty" in cli("pack", root, "--out", root, code=1).output
    (root / "takes/spin/geometry.npz").write_bytes(b"")
    assert "geometry.npz" in cli("pack", root, "--out", tmp_path / "pack", "--workers", 1, code=1).output
    assert list(dynact4d.load(tmp_path / "pack")) == ["slide/fixed", "slide/moving"]
