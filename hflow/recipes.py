"""The named recipes, and changes to them from the command line."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any, Literal, get_args, get_origin, get_type_hints

from dynact4d.base.errors import InputError, unknown_name
from hflow.config import RESNET, LossWeights, ModelConfig, Recipe, TrainConfig

PAPER = Recipe()
PLUS = Recipe(
    ModelConfig(
        backbone=RESNET,
        backbone_weights="timm/resnet18.a1_in1k",
        heads="crop",
        size=128,
        width=128,
        attention_heads=4,
        projector_layers=1,
        trunk_layers=3,
        camera_dropout=0.0,
        point_dropout=0.97,
        box_dropout=0.9,
        checkpointing=False,
    ),
    LossWeights(
        silhouette=0.1,
        skeleton=0.1,
        camera=0.0,
        camera_anchor=0.02,
        shape=5.0,
        heatmaps=0.3,
        optical_flow=3.0,
        depth_change=4.0,
        teacher_skeleton=2.0,
    ),
    TrainConfig(
        steps=2_600,
        warmup=60,
        clips=24,
        frames=1,
        strides=(1,),
        wide_share=0.15,
        colour_jitter=0.5,
        clutter_share=0.45,
        optimiser="muon",
        learning_rate=3e-3,
        cache=True,
        half_weights=True,
        save_every=100,
        log_every=25,
    ),
)
RECIPES = {
    "paper": PAPER,
    "paper-finetune": replace(PAPER, train=replace(PAPER.train, steps=100_000)),
    "plus": PLUS,
    "plus-clips": replace(
        PLUS,
        train=replace(
            PLUS.train,
            steps=100,
            warmup=15,
            clips=4,
            frames=8,
            learning_rate=3e-4,
            batch_statistics=False,
            frozen_stem=False,
        ),
    ),
}

# The rows of the paper's Table 4, and the weights that each sets to zero.
ABLATIONS = {
    "silhouette": ("silhouette",),
    "skeleton": ("skeleton", "teacher_skeleton"),
    "support": ("support",),
    "effort": ("effort",),
    "distillation": ("distillation", "shape", "heatmaps"),
}
_SECTIONS: dict[str, Any] = {"model": ModelConfig, "loss": LossWeights, "train": TrainConfig}
_KINDS = {
    f"{name}.{key}": kind for name, cls in _SECTIONS.items() for key, kind in get_type_hints(cls).items()
}
_MAY_BE_ZERO = ("train.warmup", "train.seed", "model.projector_layers")
_SHARES = ("dropout", "wide_share", "clutter_share", "colour_jitter")


def flatten(recipe: Recipe) -> dict[str, Any]:
    """Every setting under a name such as ``train.steps``, as JSON would hold it."""
    return {
        f"{section}.{key}": list(value) if isinstance(value, tuple) else value
        for section, settings in asdict(recipe).items()
        for key, value in settings.items()
    }


def changed(recipe: Recipe, settings: Mapping[str, Any]) -> Recipe:
    """`recipe` with some settings replaced. Values may be text, as typed."""
    for name, value in settings.items():
        if name not in _KINDS:
            raise InputError(unknown_name("setting", name, _KINDS))
        try:
            parsed = _parse(name, _KINDS[name], value)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} cannot be {value!r}: {error}") from error
        section, key = name.split(".")
        recipe = replace(recipe, **{section: replace(getattr(recipe, section), **{key: parsed})})
    _check(recipe)
    return recipe


def without(recipe: Recipe, terms: Iterable[str]) -> Recipe:
    """`recipe` with some of `ABLATIONS` applied."""
    return changed(recipe, {f"loss.{weight}": 0 for term in terms for weight in ABLATIONS[term]})


def _parse(name: str, kind: Any, value: Any) -> Any:
    if get_origin(kind) is tuple:
        items = value.strip("[]() ").split(",") if isinstance(value, str) else value
        return tuple(_parse(name, int, item) for item in items)
    if kind is bool or get_origin(kind) is Literal:
        choices = {str(choice).lower(): choice for choice in get_args(kind) or (True, False)}
        if str(value).lower() not in choices:
            raise ValueError(f"expected {' or '.join(choices)}")
        return choices[str(value).lower()]
    if kind is str:
        return str(value)
    number = kind(value)
    least = 1 if kind is int and name not in _MAY_BE_ZERO else 0
    most = 1 if name.endswith(_SHARES) else math.inf
    if not (math.isfinite(number) and least <= number <= most):
        raise ValueError(f"expected a number from {least} to {most}")
    return number


def _check(recipe: Recipe) -> None:
    model, train = recipe.model, recipe.train
    rules = {
        "model.width must be a multiple of twice model.attention_heads": model.width
        % (2 * model.attention_heads),
        "model.size must be a multiple of 16, from 32": model.size < 32 or (model.crops and model.size % 16),
        "model.motion_size must be at least 32": model.motion_size < 32,
        f"crop heads need the finer maps of model.backbone={RESNET}": model.crops
        and model.backbone != RESNET,
        "dpt heads need train.frames of at least 2": not model.crops and train.frames < 2,
        "train.wide_share is for crop heads": not model.crops and train.wide_share,
    }
    for rule, broken in rules.items():
        if broken:
            raise InputError(rule)
