import json
import shutil
import subprocess
import sys
import weakref
from pathlib import Path

import cv2
import numpy as np
import pytest
from scenes import camera_path, one_sequence, quad
from scoring_helpers import score

import dynact4d
from dynact4d.base.errors import InputError
from dynact4d.methods import registry
from dynact4d.methods.depth_models import MetricDepth
from dynact4d.methods.interface import Method, Prediction
from dynact4d.methods.lifting import Lifting, lift
from dynact4d.methods.optical_flow import Dis, Raft
from dynact4d.methods.playback import play
from dynact4d.scoring.result import merge
from dynact4d.submission.reader import Submission

EXAMPLE = Path(__file__).parents[2] / "eval" / "example_method.py"
SOURCE = """
from pathlib import Path
import cv2
import numpy as np
from dynact4d.methods.interface import Method, Prediction

class Slide(Method):
    def __init__(self, x=0.0, checkpoint=None):
        self.x = x

    def predict(self, clip):
        for index, _ in enumerate(clip):
            if index == 5 and (stop := Path(__file__).with_suffix(".stop")).exists():
                stop.unlink()
                raise RuntimeError("out of memory")
            yield Prediction(flow=np.full((3, 5, 3), self.x), depth=np.full((2, 2), 4.0))
"""


class Spy(Method):
    def __init__(self, inputs=("rgb",), count=None):
        self.inputs, self.count, self.frames = inputs, count, []

    def predict(self, clip):
        self.frames += list(clip)
        return [Prediction(missed=True)] * (len(clip) if self.count is None else self.count)


@pytest.fixture
def method_file(tmp_path):
    path = tmp_path / "my_slide.py"
    path.write_text(SOURCE, encoding="utf-8-sig", newline="\r\n")
    return path


def test_a_method_sees_only_the_frames_played_and_what_it_declares(toy_dataset):
    seq = dynact4d.load(toy_dataset)["spin/moving"]
    plain, informed = Spy(), Spy(("rgb", "intrinsics", "box"))
    for method in (plain, informed):
        list(play(method, seq, range(2, 20, 4)))
    assert all(
        np.array_equal(one.rgb, seq.rgb(i)) for one, i in zip(plain.frames, range(2, 20, 4), strict=True)
    )
    assert {key for key, value in vars(plain.frames[0]).items() if value is not None} == {"rgb"}
    rows, columns = np.nonzero(seq.mask(6))
    assert informed.frames[1].box.tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert np.array_equal(informed.frames[1].intrinsics, seq.camera(6).K)
    with pytest.raises(InputError, match="unknown input 'truth'"):
        score(toy_dataset, method=Spy(("truth",)))


@pytest.mark.parametrize(("count", "words"), [(18, "gave 18 predictions"), (21, "more predictions")])
def test_a_wrong_number_of_predictions_is_an_error(toy_dataset, count, words):
    with pytest.raises(InputError, match=words):
        score(toy_dataset, method=Spy(count=count), only="spin/fixed")


def test_frames_and_predictions_do_not_pile_up(toy_dataset):
    held, most = [], []

    class Streaming(Method):
        def predict(self, clip):
            for frame in clip:
                prediction = Prediction(flow=np.zeros((4, 4, 3)))
                held.extend(map(weakref.ref, (frame.rgb, prediction.flow)))
                most.append(sum(reference() is not None for reference in held))
                yield prediction

    score(toy_dataset, method=Streaming(), only="spin/fixed")
    assert len(most) == 20
    assert max(most) <= 5


def test_each_way_to_name_a_method(toy_dataset, method_file, monkeypatch):
    (info := method_file.parent / "slide-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: slide\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[dynact4d.methods]\nslide = my_slide:Slide\n")
    monkeypatch.syspath_prepend(method_file.parent)
    results = [
        score(toy_dataset, method=name, options={"x": 0.01}, only="slide/fixed")
        for name in (f"{method_file}:Slide", "my_slide:Slide", "slide")
    ]
    assert results[0].figures == results[1].figures == results[2].figures
    assert results[0].figures["nepe"].value != 1
    assert results[0].seconds_per_frame > 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["zeor"], "did you mean 'zero'"),
        (["nowhere.py:Class"], "no such file"),
        (["nowhere.at_all:Class"], "cannot import"),
        ([f"{EXAMPLE}:Drfit"], "did you mean 'Drift'"),
        ([f"{EXAMPLE}:Clip"], "must be a subclass"),
        (["zero", "-o", "size=3"], "its options are"),
        (["lift", "-o", "flow=farneback"], "unknown optical flow"),
        (["lift", "-o", "size=big"], "size"),
        (["zero", "--report", "scores.pdf"], "must end in"),
    ],
)
def test_a_bad_method_or_option_names_the_cause(toy_dataset, cli, arguments, words):
    assert words in cli("eval", toy_dataset, "--method", *arguments, code=1).output


def test_predict_resumes_and_never_mixes_methods(toy_dataset, method_file, cli, tmp_path):
    out, weights = tmp_path / "out", tmp_path / "weights"
    weights.write_text("first")
    command = "predict", toy_dataset, "--method", f"{method_file}:Slide", "--out", out, "--workers", 1
    command += "-o", "x=1e-2", "--checkpoint", weights
    method_file.with_suffix(".stop").touch()
    cli(*command, code=1)
    assert "is missing" in cli("eval", toy_dataset, "--predictions", out, "--workers", 1, code=1).output
    assert "Wrote 1 sequences" in cli(*command).output
    assert "4 were already there" in cli(*command).output

    flow = Submission(out).read("spin/fixed", 18).flow
    assert (flow.shape, flow.dtype) == ((3, 5, 3), np.float16)
    stored, direct = (
        score(toy_dataset, predictions=out),
        score(toy_dataset, method=command[3], options={"x": 0.01}),
    )
    assert stored.figures["epe_mm"].value == pytest.approx(direct.figures["epe_mm"].value, abs=0.01)
    assert stored.seconds_per_frame > 0

    for changed in (weights, method_file):
        original = changed.read_bytes()
        changed.write_bytes(original + b"# changed")
        assert "code or options" in cli(*command, code=1).output
        changed.write_bytes(original)
    assert "Wrote 4 sequences" in cli(*command, "--stride", 2, "--overwrite").output
    assert not Submission(out).has("spin/fixed", 1)


def test_shards_of_predict_fill_one_folder(toy_dataset, cli, tmp_path):
    for shard in ("0/2", "1/2"):
        cli(
            "predict",
            toy_dataset,
            "--method",
            "oracle-truth",
            "--out",
            tmp_path,
            "--shard",
            shard,
            "--workers",
            1,
        )
    result = score(toy_dataset, predictions=tmp_path)
    assert result.complete
    assert result.method.track == "oracle"
    assert result.figures["epe_mm"].value < 0.01


def test_predictions_for_another_rendering_are_not_scored_or_kept(cli, tmp_path):
    for name, step in (("old", 0.01), ("new", 0.02)):
        one_sequence(tmp_path / name, [quad(0, 0, 1, 1, 2), quad(0, 0, 1, 1, 2) + step])
    arguments = "--method", "oracle-truth", "--out", tmp_path / "out"
    cli("predict", tmp_path / "old", *arguments)
    cli("submit", tmp_path / "old", tmp_path / "out")
    for stored in ("out", "out.zip"):
        assert (
            "another rendering"
            in cli("eval", tmp_path / "new", "--predictions", tmp_path / stored, code=1).output
        )
    assert "Wrote 1 sequences" in cli("predict", tmp_path / "new", *arguments).output
    assert score(tmp_path / "new", predictions=tmp_path / "out").figures["nepe"].value < 1e-3


def test_shards_of_different_options_do_not_merge(toy_dataset, method_file):
    method = f"{method_file}:Slide"
    halves = (
        score(toy_dataset, method=method, options={"x": x}, only=only)
        for x, only in ((0.1, "spin"), (0.2, "slide"))
    )
    with pytest.raises(InputError, match="differ in fingerprint"):
        merge(halves)


def test_predict_refuses_what_cannot_fit(toy_dataset, cli, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    output = cli(
        "predict", toy_dataset, "--method", "oracle-truth", "--out", tmp_path, "--workers", 1, code=1
    ).output
    assert "is free" in output
    assert not list(tmp_path.rglob("*.npz"))


def test_the_example_method_beats_no_motion_on_a_slide(toy_dataset, cli, tmp_path):
    assert len(EXAMPLE.read_text().splitlines()) <= 20
    arguments = "--only", "slide/fixed", "--stride", 4, "--json", tmp_path / "r.json"
    cli("eval", toy_dataset, "--method", f"{EXAMPLE}:Drift", *arguments)
    assert json.loads((tmp_path / "r.json").read_text())["flow"]["nepe"] < 0.9


def test_scoring_never_imports_torch(toy_dataset):
    code = (
        "import sys; from dynact4d.pipeline.evaluate import *;"
        "evaluate(sys.argv[1], method='zero', only='spin/fixed').summary(); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, toy_dataset], check=True)


def test_oracles_reach_what_their_family_can(toy_dataset):
    def nepe(name, only):
        return score(toy_dataset, method=name, only=only).figures["nepe"].value

    assert nepe("oracle-truth", "*/moving") == 0
    assert max(nepe(name, "slide/moving") for name in ("oracle-rigid", "oracle-body")) < 1e-3
    assert nepe("oracle-rigid", "spin/fixed") > 0.3
    assert 0.3 < nepe("oracle-2d", "slide/fixed") < 0.9


def test_lifting_true_flow_and_depth_gives_true_scene_flow(tmp_path):
    camera = camera_path(64, 48, (70, 60, 30, 26))
    seq = one_sequence(
        tmp_path, [quad(-3, -3, 3, 3, 2), quad(-3, -3, 3, 3, 2) + np.array([0.05, -0.02, 0.1])], camera=camera
    )
    flow = lift(seq.camera(0), seq.optical_flow(0), seq.depth(0), seq.depth(1))
    assert np.abs(flow - seq.flow(0)).max() < 1e-5
    assert not lift(seq.camera(0), seq.optical_flow(0), seq.depth(0), None)[..., 2].any()


def test_dis_finds_a_shift_with_x_first():
    texture = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 255, (90, 120, 3), np.uint8), (0, 0), 1.5)
    flow = Dis()(texture, np.roll(texture, (1, 3), axis=(0, 1)))
    assert np.abs(flow[15:-15, 15:-15] - [3, 1]).mean() < 0.1
    assert Dis()(texture[:5, :9], texture[:5, :9]).shape == (5, 9, 2)


def test_box_depth_with_any_optical_flow_on_a_smaller_grid(tmp_path):
    person = quad(-0.5, -0.85, 0.5, 0.85, 3)
    frames = [person + np.array([0.03, -0.01, 0]) * i for i in range(3)]
    one_sequence(tmp_path, frames, camera=camera_path(192, 144, (180, 150, 90, 75)))
    method = Lifting(lambda first, _: np.full((*first.shape[:2], 2), (0.9, -0.25)), "box", size=96)
    figures = score(tmp_path, method=method).figures
    assert figures["nepe"].value < 0.02
    assert figures["mae_mm"].value < 40


@pytest.fixture(scope="module")
def depth_model(tmp_path_factory):
    """A tiny metric Depth Anything with random weights, saved as a user's own model would be."""
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "image_size": 56}
    backbone = transformers.Dinov2Config(**sizes, out_indices=[1, 2, 3, 4], reshape_hidden_states=False)
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=16,
        neck_hidden_sizes=[8] * 4,
        fusion_hidden_size=8,
        depth_estimation_type="metric",
        max_depth=8,
        initializer_range=0.1,
    )
    folder = tmp_path_factory.mktemp("depth")
    transformers.DepthAnythingForDepthEstimation(config).save_pretrained(folder)
    transformers.DPTImageProcessor(size={"height": 56, "width": 56}).save_pretrained(folder)
    return str(folder)


def test_depth_is_computed_once_for_all_lifting_variants(toy_dataset, depth_model, tmp_path, monkeypatch):
    monkeypatch.setenv("DYNACT4D_CACHE", str(tmp_path))
    calls, infer = [], MetricDepth._infer
    monkeypatch.setattr(MetricDepth, "_infer", staticmethod(lambda *args: calls.append(1) or infer(*args)))
    settings = {"method": "lift", "only": "slide/fixed", "stride": 8}
    full, constant = (
        score(toy_dataset, options={"depth": depth_model, "constant": constant}, **settings)
        for constant in (False, True)
    )
    assert len(calls) == 3
    assert full.figures["mae_mm"] == constant.figures["mae_mm"]
    assert full.figures["epe_mm"] != constant.figures["epe_mm"]
    rgb = dynact4d.load(toy_dataset)["slide/fixed"].rgb(0)
    assert MetricDepth(depth_model)(rgb) == pytest.approx(MetricDepth(depth_model, fast=False)(rgb), rel=0.01)


def test_depth_pro_gives_the_depth_of_its_own_pipeline_at_any_output_size(tmp_path, monkeypatch):
    import torch
    import transformers

    torch.manual_seed(0)
    vit = {"model_type": "dinov2", "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.DepthProConfig(
        **{f"{part}_model_config": {**vit, "patch_size": 4} for part in ("image", "patch", "fov")},
        patch_size=32,
        fusion_hidden_size=16,
        intermediate_hook_ids=[0],
        intermediate_feature_dims=[8],
        scaled_images_ratios=[0.5, 1.0],
        scaled_images_overlap_ratios=[0.0, 0.25],
        scaled_images_feature_dims=[12, 12],
        num_fov_head_layers=1,
        use_fov_model=True,
    )
    model = transformers.DepthProForDepthEstimation(config).eval()
    # Near a person's inverse depth and a usual field of view: random weights alone give infinite depths.
    for layer, typical in ((model.head.layers[-2], 0.3), (model.fov_model.head.layers[-1], 60)):
        layer.weight.data *= 1e-3
        layer.bias.data.fill_(typical)
    processor = transformers.DepthProImageProcessor(size={"height": 64, "width": 64})
    for part in (model, processor):
        part.save_pretrained(tmp_path / "model")
    rgb = np.random.default_rng(0).integers(0, 255, (540, 960, 3), np.uint8)
    with torch.inference_mode():
        outputs = model(**processor(images=rgb, return_tensors="pt"))
    expected = processor.post_process_depth_estimation(outputs, [(540, 960)])[0]["predicted_depth"]
    monkeypatch.setenv("DYNACT4D_CACHE", str(tmp_path))
    depth = MetricDepth(str(tmp_path / "model"))(rgb)
    assert depth.shape == (432, 768)
    assert 1 < depth.mean() == pytest.approx(float(expected.mean()), rel=0.01)


def test_a_relative_depth_model_is_refused(depth_model, tmp_path):
    config = shutil.copytree(depth_model, tmp_path / "relative") / "config.json"
    config.write_text(config.read_text().replace('"metric"', '"relative"'))
    with pytest.raises(InputError, match="relative depth"):
        MetricDepth(str(config.parent))(np.zeros((20, 30, 3), np.uint8))


def test_raft_takes_any_size_and_weights_from_a_file(tmp_path):
    import torch
    from torchvision.models.optical_flow import raft_large

    torch.save(raft_large().state_dict(), tmp_path / "raft.pth")
    first, second = np.random.default_rng(0).integers(0, 255, (2, 37, 61, 3), np.uint8)
    flow = Raft(tmp_path / "raft.pth")(first, second)
    assert flow.shape == (37, 61, 2)
    assert np.isfinite(flow).all()
    with pytest.raises(InputError, match="cannot load RAFT's weights"):
        Raft(tmp_path / "absent.pth")(first, second)


def test_a_built_in_goes_by_the_name_that_selects_it():
    for name in registry.BUILT_IN.keys() - {"lift"}:
        assert registry.card_of(registry.Recipe(name).build()).method == name
