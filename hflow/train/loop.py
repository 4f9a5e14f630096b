"""A training run: its folder, its data, and the loop that saves and logs as it goes."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from dynact4d.base.errors import InputError
from dynact4d.base.files import atomic_path, json_digest, require_space
from hflow.checkpoint import FORMAT, MODEL_FILE, Checkpoint, build_network, own_weights
from hflow.config import Recipe
from hflow.data.batches import Batches, to_inputs, to_targets
from hflow.data.examples import example_bytes
from hflow.data.footage import Footage
from hflow.data.teachers import Teachers
from hflow.recipes import flatten
from hflow.train.optimiser import rate_share
from hflow.train.processes import Process
from hflow.train.stepper import Stepper

STATE_FILE = "state.pt"
_FREE_TO_CHANGE = ("train.save_every", "train.log_every", "train.compile", "model.checkpointing")


@dataclass(frozen=True)
class Training:
    """What to train, on what, and where.

    Attributes:
        out: The run's folder. If it holds an unfinished run of the same training, that one goes on.
        start: A checkpoint to fine-tune.
        cache: Where a recipe that caches keeps its examples; by default in `out`.
        workers: Processes that load data for each training process.
        until: Stop after this step, to go on later.
    """

    recipe: Recipe
    footage: Sequence[Footage]
    teachers: Teachers
    out: Path
    start: Checkpoint | None = None
    cache: Path | None = None
    workers: int = 0
    until: int | None = None


def train(job: Training, process: Process) -> None:
    """Train to the last step, leaving `model.safetensors`, `state.pt` and TensorBoard logs in the folder."""
    config, leads = job.recipe.train, process.rank == 0
    identity = _identity(job, process)
    state = _saved_state(job.out, identity)
    torch.manual_seed(config.seed)
    weights = state["weights"] if state else job.start.weights if job.start else None
    stepper = Stepper(build_network(job.recipe.model, weights), job.recipe, process)
    if state:
        stepper.optimiser.restore(state["optimiser"])
    steps = range(state["step"] if state else 0, min(job.until or config.steps, config.steps))
    loader = _loaded(
        _batches(job, process), job.workers, sampler=steps, pin_memory=process.device.type == "cuda"
    )
    log = SummaryWriter(str(job.out / "logs"), purge_step=steps.start + 1) if leads else None
    bar = tqdm(
        loader, "training", config.steps, initial=steps.start, unit="step", disable=None if leads else True
    )
    recent: list[dict[str, Tensor]] = []
    for step, batch in zip(steps, bar, strict=True):
        torch.manual_seed(int(np.random.SeedSequence([config.seed, step, process.rank]).generate_state(1)[0]))
        recent.append(stepper(step, to_inputs(batch, process.device), to_targets(batch, process.device)))
        saves = (step + 1) % config.save_every == 0 or step == steps[-1]
        if saves or (step + 1) % config.log_every == 0:
            means = {name: torch.stack([terms[name] for terms in recent]).mean().item() for name in recent[0]}
            recent.clear()
            if not np.isfinite(means["gradient_norm"]):
                raise InputError(f"{job.out}: training diverged by step {step + 1}; the last save is intact")
            bar.set_postfix(loss=means["total"])
            if log:
                for name, mean in (
                    means | {"learning_rate": config.learning_rate * rate_share(step, config)}
                ).items():
                    log.add_scalar(name, mean, step + 1)
                log.flush()
        if saves and leads:
            _save(job, stepper, step + 1, identity)
    if log:
        log.close()
    process.wait_for_all()


def _loaded(items: Any, workers: int, **options: Any) -> Iterator[Any]:
    try:
        yield from DataLoader(items, batch_size=None, num_workers=workers, **options)
    except InputError as error:  # A worker puts its whole traceback before the message.
        raise InputError(str(error).rpartition("InputError: ")[2].strip()) from error


def _batches(job: Training, process: Process) -> Batches:
    """The batches, once the processes have between them filled the cache."""
    cache = (job.cache or job.out / "cache") if job.recipe.train.cache else None
    batches = Batches(job.footage, job.teachers, job.recipe, cache, process.rank)
    missing = [
        run for run in batches.runs[process.rank :: process.count] if run.file and not run.file.exists()
    ]
    if cache and missing:
        require_space(cache, sum(len(run.frames) for run in missing) * example_bytes(job.recipe.model))
        loader = _loaded(missing, job.workers, collate_fn=batches.prepare)
        for _ in tqdm(loader, "decoding", len(missing), unit="run", disable=True if process.rank else None):
            pass
    process.wait_for_all()
    return batches


def _identity(job: Training, process: Process) -> dict[str, Any]:
    """What must stay the same for a run to go on exactly."""
    settings = {name: value for name, value in flatten(job.recipe).items() if name not in _FREE_TO_CHANGE}
    return settings | {
        "the videos": json_digest([(video.name, video.length) for video in job.footage]),
        "the teachers": json_digest(job.teachers.headers),
        "the number of processes": process.count,
        "the checkpoint to fine-tune": job.start.steps if job.start else None,
    }


def _saved_state(out: Path, identity: dict[str, Any]) -> dict[str, Any] | None:
    path = out / STATE_FILE
    if not path.exists():
        if (out / MODEL_FILE).exists() or out.is_file():
            raise InputError(
                f"{out} is not a run that can go on; choose another folder, so that nothing is lost"
            )
        return None
    try:
        state: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
        version, saved = state["format"], state["identity"]
    except (RuntimeError, OSError, EOFError, KeyError, TypeError, pickle.UnpicklingError) as error:
        raise InputError(f"{path}: not a training state, or a damaged one") from error
    if version > FORMAT:
        raise InputError(f"{path}: format {version} is newer than this version reads: upgrade dynact4d")
    if differing := [name for name, value in identity.items() if saved.get(name) != value]:
        raise InputError(
            f"{out} holds another run (it differs in {', '.join(differing)}); choose another folder"
        )
    return state


def _save(job: Training, stepper: Stepper, step: int, identity: dict[str, Any]) -> None:
    weights = own_weights(stepper.network)
    state = {"format": FORMAT, "identity": identity, "step": step, "weights": weights}
    saw_generator = any(video.generated for video in job.footage) or bool(
        job.start and job.start.saw_generator
    )
    checkpoint = Checkpoint(job.recipe, weights, step + (job.start.steps if job.start else 0), saw_generator)
    with atomic_path(job.out / STATE_FILE) as partial:
        torch.save(state | {"optimiser": stepper.optimiser.state()}, partial)
        checkpoint.save(job.out / MODEL_FILE)
