"""Making an outfit for one body."""

import numpy as np

from dynact4d.actors.body import Body
from dynact4d.actors.cloth.solver import Cloth
from dynact4d.actors.fabric_spec import FabricSpec
from dynact4d.actors.fabrics import fabric
from dynact4d.actors.mhclo import load_outfit
from dynact4d.actors.piece import Piece
from dynact4d.actors.wardrobe.bottoms import cut_skirt, cut_trousers
from dynact4d.actors.wardrobe.design import Skirt, Top, Trousers
from dynact4d.actors.wardrobe.details import decorate
from dynact4d.actors.wardrobe.figure import (
    ARMS,
    LIMB_OF_JOINT,
    SIDES,
    Figure,
    Limb,
    measure,
    normalised,
)
from dynact4d.actors.wardrobe.finish import Finish
from dynact4d.actors.wardrobe.fitting import covered, guide_weights, hang
from dynact4d.actors.wardrobe.mannequin import roles
from dynact4d.actors.wardrobe.outfit import Layer, Outfit
from dynact4d.actors.wardrobe.rescue import find_tubes
from dynact4d.actors.wardrobe.sheet import Sheet
from dynact4d.actors.wardrobe.spec import GarmentSpec
from dynact4d.actors.wardrobe.tops import cut_top
from dynact4d.base.arrays import Array
from dynact4d.geometry.appearance import Look
from dynact4d.geometry.mesh import COVERINGS

Design = Top | Trousers | Skirt
_VERTICES = 6600  # simulated, in a whole outfit; inlays add a few hundred
_FINEST, _COARSEST = 0.016, 0.026  # metres between vertices
_LOOSE = 0.02  # metres of ease from which a garment's cloth counts as loose
_BUTTONS = FabricSpec(colours=("#2a2420",))
_BASE_LAYER = Trousers(
    fabric=FabricSpec(pattern="jersey", colours=("#26262b",)), length=1.25, ease=0.012, hem_ease=0.016
)


def tailor(garment: GarmentSpec, body: Body) -> Outfit:
    """Cut each part of a design to go over the body and the parts beneath it."""
    if garment.file is not None:
        return Outfit(body, [load_outfit(garment.file.path(), body)], [])
    parts = (garment.trousers or _BASE_LAYER, garment.top, garment.skirt, garment.coat)
    designs: list[Design] = [part for part in parts if part is not None]
    bare = figure = measure(body)
    spacing = np.sqrt(sum(_area(design, figure) for design in designs) / (np.sqrt(0.75) * _VERTICES))
    spacing = float(np.clip(spacing, _FINEST, _COARSEST))

    sheets, weights = [], []
    for design in designs:
        sheets.append(sheet := _cut(design, figure, spacing))
        weights.append(guide_weights(sheet, bare, stiffened=isinstance(design, Skirt) and design.stiffened))
        figure = figure.wearing(sheet.vertices, sheet.faces, sheet.limbs)
    cloths = [hang(sheet, design, bare) for sheet, design in zip(sheets, designs)]

    pieces, layers = [], []
    for index, (design, sheet, cloth) in enumerate(zip(designs, sheets, cloths)):
        finish = Finish(sheet, _grain(sheet, bare))
        decorate(finish, design, bare)
        for outer in zip(sheets[index + 1 :], cloths[index + 1 :]):
            finish.leave_out(covered(*outer, sheet.vertices, sheet.faces, sheet.limbs))
        if len(finish.faces):
            pieces.append(_piece(finish, design, cloth, weights[index], bare))
        closed = not isinstance(design, Top) or design.open == "no"
        tubes = find_tubes(sheet, finish.parent)
        layers.append(Layer(cloth, weights[index], roles(sheet.limbs, closed=closed), tubes, finish.blend))
    return Outfit(body, pieces, layers)


def _cut(design: Design, figure: Figure, spacing: float) -> Sheet:
    if isinstance(design, Top):
        return cut_top(design, figure, spacing)
    if isinstance(design, Skirt):
        return cut_skirt(design, figure, spacing)
    return cut_trousers(design, figure, spacing)


def _area(design: Design, figure: Figure) -> float:
    """A rough guess at a part's area, m²."""
    scale, drop = figure.height(0) / 1.07, figure.height(0) - figure.height(design.length)
    if isinstance(design, Trousers):
        return drop * (0.9 * scale + 2 * np.pi * (design.ease + design.hem_ease))
    skirt = drop * (0.95 * scale + np.pi * design.flare * drop)
    if isinstance(design, Skirt):
        return skirt * (1 + 0.7 * (design.tiers - 1))
    return skirt + scale**2 * (0.33 + 3 * design.ease + design.sleeve * (0.25 + 5 * design.sleeve_ease))


def _grain(sheet: Sheet, figure: Figure) -> Array:
    """(F, 3) the direction in which the fabric's length runs: down the body, and down each arm."""
    grain = 0.3 * normalised(sheet.vertices[sheet.faces[:, 0]] * [1, 1, 0]) - [0, 0, 1]
    for (side, _), limb in zip(SIDES, ARMS, strict=True):
        sleeve = (sheet.limbs[sheet.faces] == limb).any(axis=1)
        grain[sleeve] = figure.joint(f"{side}_wrist") - figure.joint(f"{side}_shoulder")
    return grain


def _is_loose(design: Design) -> bool:
    """Whether a part is labelled as loose cloth. Whatever hangs as a skirt is loose in any case."""
    if isinstance(design, Trousers):
        return design.ease + design.hem_ease >= 3 * _LOOSE
    return isinstance(design, Skirt) or design.ease >= _LOOSE


def _piece(finish: Finish, design: Design, cloth: Cloth, weights: Array, figure: Figure) -> Piece:
    sheet, body = finish.sheet, figure.body
    loose = _is_loose(design) | (sheet.limbs[sheet.faces] == Limb.SKIRT).any(axis=1)
    coverings = np.where(loose[finish.parent], COVERINGS.index("loose_cloth"), COVERINGS.index("tight_cloth"))
    used, material = np.unique(finish.material, return_inverse=True)
    fabrics = design.fabric, design.trim or design.fabric, _BUTTONS
    look = Look(finish.uv.astype(np.float32), material, tuple(fabric(fabrics[index]) for index in used))
    return Piece(
        vertices=finish.blend @ sheet.vertices,
        faces=finish.faces.astype(np.int32),
        weights=finish.blend @ weights,
        look=look,
        coverings=coverings.astype(np.uint8),
        hides=covered(sheet, cloth, body.vertices, body.faces, LIMB_OF_JOINT[body.weights.argmax(axis=1)]),
    )
