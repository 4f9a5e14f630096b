"""A person before any outfit: skin, underwear, eyes, hair and shoes, all carried by the skeleton."""

from collections.abc import Sequence

import numpy as np

from dynact4d.actors.body import SOLE, Body
from dynact4d.actors.complexion import skin_material, underwear
from dynact4d.actors.eyes import build_eyes
from dynact4d.actors.hair import build_hair
from dynact4d.actors.makehuman import template
from dynact4d.actors.piece import Piece, join_pieces
from dynact4d.actors.shoes import build_shoes
from dynact4d.geometry.appearance import Look
from dynact4d.geometry.mesh import COVERINGS


def build_figure(body: Body, outfit: Sequence[Piece] = ()) -> Piece:
    """The figure as one piece, whose first vertices and faces are the body's.

    It has shoes of its own unless the outfit's pieces cover the soles of the feet.
    """
    covered = underwear()[body.faces].mean(axis=1) > 0
    skin = Piece(
        vertices=body.vertices,
        faces=body.faces,
        weights=body.weights,
        look=Look(template().uv, np.zeros(len(body.faces), int), (skin_material(body.character),)),
        coverings=np.where(covered, COVERINGS.index("tight_cloth"), COVERINGS.index("skin")),
        hides=np.zeros(len(body.faces), bool),
    )
    soles = body.vertices[body.faces, 2].max(axis=1) < SOLE + 0.01
    shoes = [] if any(piece.hides[soles].all() for piece in outfit) else [build_shoes(body)]
    return join_pieces([skin, build_eyes(body), *build_hair(body), *shoes])
