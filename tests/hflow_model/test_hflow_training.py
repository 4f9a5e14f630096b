import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from hflow_fixtures import TINY_PAPER, TINY_PLUS, hflow, settings, tiny_dino
from safetensors.torch import save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from dynact4d import InputError
from hflow.checkpoint import Checkpoint
from hflow.estimator import HFlow
from hflow.recipes import ABLATIONS, PAPER, PLUS, changed, flatten, without
from hflow.train.optimiser import rate_share

ONLY = ("--only", "slide")


@pytest.fixture(scope="module")
def teacher(toy_dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    hflow("teach", toy_dataset, *ONLY, "--simulated", "--out", folder)
    return folder


@pytest.fixture(scope="module")
def plus(toy_dataset, teacher, tmp_path_factory):
    """The arguments of a tiny `plus` training, and the folder of one such run."""
    args = (*ONLY, "--teacher", teacher, "--device", "cpu", *settings(TINY_PLUS))
    run = tmp_path_factory.mktemp("plus")
    hflow("train", toy_dataset, *args, "--out", run)
    return args, run


def same_weights(first, second):
    first, second = (torch.load(run / "state.pt")["weights"] for run in (first, second))
    return all(torch.equal(first[key], second[key]) for key in first)


def test_paper_recipe_has_the_published_numbers():
    train = PAPER.train
    assert (train.steps, train.clips, train.frames, train.weight_decay, train.gradient_clip) == (
        4e5,
        2,
        16,
        0.05,
        1,
    )
    rates = [train.learning_rate * rate_share(step, train) for step in (2499, 5000, 202_500, 400_000)]
    assert rates == pytest.approx([2e-5, 4e-5, 2e-5, 0])


@pytest.mark.parametrize("term", ABLATIONS)
def test_each_ablation_zeroes_its_term_alone(term):
    before, after = flatten(PAPER), flatten(without(PAPER, [term]))
    assert {name: after[name] for name in before if before[name] != after[name]} == {f"loss.{term}": 0}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("train.step", "5", "did you mean 'train.steps'"),
        ("train.steps", "0", "from 1"),
        ("train.learning_rate", "nan", "expected a number"),
        ("train.bf16", "maybe", "true or false"),
        ("model.width", "100", "multiple"),
    ],
)
def test_bad_settings(name, value, message):
    with pytest.raises(InputError, match=message):
        changed(PLUS, {name: value})


def test_training_reads_no_label(plus, toy_dataset, teacher, tmp_path):
    """Deleting the surface, which all labels come from, and planting flow in the teacher change nothing."""
    args, run = plus
    bare, planted = (
        shutil.copytree(toy_dataset, tmp_path / "bare"),
        shutil.copytree(teacher, tmp_path / "planted"),
    )
    for file in bare.rglob("*"):
        if file.is_file() and file.suffix not in (".json", ".mp4") and file.name != "cameras.npz":
            file.unlink()
    for file in planted.rglob("*.npz"):
        with np.load(file) as saved:
            arrays = dict(saved)
        np.savez(file, **arrays, flow=np.ones((4, 4, 3), np.float32))
    hflow("train", bare, *(planted if arg == teacher else arg for arg in args), "--out", tmp_path / "run")
    assert same_weights(run, tmp_path / "run")


@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_resuming_is_exact(plus, toy_dataset, tmp_path, optimiser):
    command = ("train", toy_dataset, *plus[0], "--set", f"train.optimiser={optimiser}", "--out")
    hflow(*command, tmp_path / "whole")
    hflow(*command, tmp_path / "parts", "--until", 1)
    assert not same_weights(tmp_path / "whole", tmp_path / "parts")
    hflow(*command, tmp_path / "parts")
    assert same_weights(tmp_path / "whole", tmp_path / "parts")


def test_another_run_is_never_overwritten(plus, toy_dataset):
    args, run = plus
    assert "differs in train.seed" in hflow(
        "train", toy_dataset, *args, "--set", "train.seed=1", "--out", run, code=1
    )


def test_fine_tuning_starts_from_the_checkpoint(plus, toy_dataset, tmp_path):
    args, run = plus
    frozen = settings("train.learning_rate=0 train.batch_statistics=false train.seed=5")
    hflow("train", toy_dataset, *args, *frozen, "--init", run, "--out", tmp_path)
    before, after = Checkpoint.load(run), Checkpoint.load(tmp_path)
    assert after.steps == 6 and after.saw_generator
    assert all(torch.equal(before.weights[key], after.weights[key]) for key in before.weights)


def test_paper_recipe_trains_on_plain_videos_logs_and_infers(toy_dataset, teacher, tmp_path):
    (tmp_path / "data/slide").mkdir(parents=True)
    video = shutil.copy(next(toy_dataset.glob("**/slide/**/fixed/*.mp4")), tmp_path / "data/slide/fixed.mp4")
    backbone = f"model.backbone={tiny_dino(tmp_path / 'dino')}"
    args = ("--recipe", "paper", "--teacher", teacher, *settings(TINY_PAPER), "--set", backbone)
    hflow(
        "train",
        tmp_path / "data",
        *args,
        "--set",
        "train.bf16=true",
        "--without",
        "support",
        "--out",
        tmp_path / "run",
    )
    logged = set(EventAccumulator(str(tmp_path / "run/logs")).Reload().Tags()["scalars"])
    assert (
        logged >= {"silhouette", "skeleton", "effort", "distillation", "camera"} and "support" not in logged
    )
    model = HFlow(tmp_path / "run")
    frames = list(model.video(video, box=[30, 10, 60, 50]))
    assert (
        len(frames) == 20 and frames[0].flow.shape == (32, 32, 3) and frames[0].box.tolist() == [0, 0, 96, 64]
    )
    assert np.allclose(frames[0].camera_from_world, np.eye(4), atol=1e-5) and not model.saw_generator
    assert not any(key.startswith("backbone") for key in Checkpoint.load(tmp_path / "run").weights)


WORKER = """
import functools, os, pathlib, sys
absent = "av pydantic OpenEXR roma pooch platformdirs zstandard loky trimesh anny"
sys.modules.update(dict.fromkeys(absent.split()))
from torch import distributed
from hflow.cli import main
from hflow.train.stepper import Stepper

here, rank, step = pathlib.Path(__file__).parent, int(os.environ["RANK"]), Stepper.__call__
meeting = {"init_method": (here / "group").as_uri(), "rank": rank, "world_size": 2}
distributed.init_process_group = functools.partial(distributed.init_process_group, **meeting)

def spy(self, *args):
    terms = step(self, *args)
    (here / f"rank{rank}").write_text(f"{terms['total'].item()} {self.network.embed.weight.sum().item()}")
    return terms

Stepper.__call__ = spy
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_processes_on_a_bare_machine(plus, toy_dataset, tmp_path):
    """Under torchrun, without the packages that a GPU image may lack. Both end with the same weights.

    They meet through files, since torch's TCP store would listen on every interface.
    """
    script = tmp_path / "worker.py"
    script.write_text(WORKER)
    meeting = ("--rdzv-backend=c10d", "--rdzv-conf=store_type=file", f"--rdzv-endpoint={tmp_path / 'agents'}")
    launch = ("-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1", *meeting)
    command = (sys.executable, *launch, script, "train", toy_dataset, *plus[0])
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1"}
    done = subprocess.run(
        [*map(str, command), "--out", tmp_path / "run"],
        env=environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    (first_loss, first_sum), (second_loss, second_sum) = (
        (tmp_path / f"rank{i}").read_text().split() for i in "01"
    )
    assert first_loss != second_loss and first_sum == second_sum
    assert Checkpoint.load(tmp_path / "run").steps == 3


def test_bad_checkpoints_are_refused(plus, tmp_path):
    path, good = tmp_path / "bad.safetensors", Checkpoint.load(plus[1])
    with pytest.raises(InputError, match="no such checkpoint"):
        HFlow(path)
    path.write_bytes((plus[1] / "model.safetensors").read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        HFlow(path)
    save_file({"a": torch.zeros(1)}, path, {"hflow": json.dumps({"format": 2})})
    with pytest.raises(InputError, match="newer"):
        HFlow(path)
    del good.weights["embed.weight"]
    good.save(path)
    with pytest.raises(InputError, match=r"embed\.weight"):
        HFlow(path)
